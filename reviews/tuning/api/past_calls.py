"""What past calls give without dialling: a prediction, the price of instructions, and a scenario."""

from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from calls.agents.api import AgentField
from calls.models import Call
from reviews.replay.grid import WhatIf
from reviews.tuning.api.runs import LineSerializer
from reviews.tuning.capturing import scenario_from
from reviews.tuning.prompt_prices import PromptPrice, prompt_prices
from reviews.tuning.what_if import draft_the_best, predict
from voicelab.web.api.checking import StrictSerializer, checked_body, checked_query
from voicelab.web.api.typed import TypedField
from voicelab.workspaces.access import acting_user, current_workspace


class ReplayedSerializer(LineSerializer):
    agent = AgentField(required=False)


class WhatIfSerializer(serializers.Serializer[Any]):
    scope = serializers.CharField(help_text="With `target`, the profile whose calls were replayed.")
    target = serializers.CharField(allow_blank=True)
    prediction = TypedField(WhatIf)


class PromptPricesSerializer(serializers.Serializer[Any]):
    prices = TypedField(list[PromptPrice])


class NameSerializer(StrictSerializer):
    name = serializers.CharField(required=False, max_length=80)


class MadeSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()


class Replay(APIView):
    """GET predicts, without dialling. POST makes a draft of the best trade-off.

    Without a line, both are for the profile that has the most to gain.
    """

    @extend_schema(parameters=[ReplayedSerializer], responses=WhatIfSerializer)
    def get(self, request: Request) -> Response:
        forecast = predict(current_workspace(request), **checked_query(ReplayedSerializer, request))[0]
        return Response({**forecast.layer._asdict(), "prediction": forecast.replayed.model_dump(mode="json")})

    @extend_schema(request=ReplayedSerializer, responses={201: MadeSerializer})
    def post(self, request: Request) -> Response:
        workspace = current_workspace(request)
        forecast = predict(workspace, **checked_body(ReplayedSerializer, request))[0]
        draft = draft_the_best(workspace, forecast, acting_user(request))
        return Response(MadeSerializer(draft).data, HTTPStatus.CREATED)


class PromptPrices(APIView):
    """Time to the first token against the length of the instructions, for each model, warm and cold apart."""

    @extend_schema(responses=PromptPricesSerializer)
    def get(self, request: Request) -> Response:
        return Response({"prices": [price.model_dump() for price in prompt_prices(current_workspace(request).pk)]})


class Capture(APIView):
    """Makes a scenario of this call's caller."""

    @extend_schema(request=NameSerializer, responses={201: MadeSerializer})
    def post(self, request: Request, pk: UUID) -> Response:
        call = get_object_or_404(Call, workspace=current_workspace(request), pk=pk)
        scenario = scenario_from(call, **checked_body(NameSerializer, request))
        return Response(MadeSerializer(scenario).data, HTTPStatus.CREATED)
