from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from calls.models import Call
from reviews.api.serializers import TypedField
from reviews.replay.grid import WhatIf
from reviews.tuning.capturing import scenario_from
from reviews.tuning.models import Run, Suite
from reviews.tuning.prompt_prices import PromptPrice, prompt_prices
from reviews.tuning.runs import running, starting
from reviews.tuning.runs.suite import SuiteResult
from reviews.tuning.what_if import draft_the_best, predict
from voicelab.profiles.access import acting_user, current_workspace
from voicelab.profiles.api.paging import Paging
from voicelab.profiles.api.serializers import StrictSerializer
from voicelab.profiles.models import Draft, Line
from voicelab.profiles.numbers import normalise_number


class OwnRow(serializers.PrimaryKeyRelatedField[Any]):
    """A row of the request's workspace, by its id."""

    def get_queryset(self) -> QuerySet[Any]:
        rows: Any = super().get_queryset()
        return rows.filter(workspace=current_workspace(self.context["request"]))  # type: ignore[no-any-return]


class LineSerializer(StrictSerializer):
    line = serializers.CharField(required=False, help_text="A line's number.")

    def validate_line(self, number: str) -> Line:
        workspace = current_workspace(self.context["request"])
        found = Line.objects.filter(workspace=workspace, number=normalise_number(number, workspace.region)).first()
        if found is None:
            raise serializers.ValidationError("The workspace has no such line.")
        return found


class MeasureSerializer(StrictSerializer):
    max_cost = serializers.FloatField(required=False, min_value=0, help_text="Dollars; only a paid engine needs any.")


class TuneSerializer(LineSerializer, MeasureSerializer):
    draft = OwnRow(queryset=Draft.objects.all(), required=False)
    set = serializers.DictField(source="settings", required=False)
    max_calls = serializers.IntegerField(required=False, min_value=1, max_value=starting.MOST_TUNING_CALLS)


class ExperimentSerializer(LineSerializer, MeasureSerializer):
    drafts = serializers.ListField(child=OwnRow(queryset=Draft.objects.all()), max_length=starting.MOST_ARMS)
    against_live = serializers.BooleanField(required=False)
    scenarios = serializers.ListField(child=serializers.CharField(), required=False, max_length=100)
    calls_a_side = serializers.IntegerField(required=False, min_value=1, max_value=starting.MOST_CALLS_A_SIDE)


class SuiteRunSerializer(MeasureSerializer):
    suite = serializers.CharField(required=False, help_text="A stored suite's name.")
    scenarios = serializers.ListField(child=serializers.CharField(), required=False, max_length=100)
    thresholds = serializers.DictField(child=serializers.FloatField(), required=False)
    set = serializers.DictField(source="settings", required=False)

    def validate_suite(self, name: str) -> Suite:
        return starting.find_suite(current_workspace(self.context["request"]), name)


class RunSummarySerializer(serializers.ModelSerializer[Run]):
    kind = serializers.CharField(help_text=", ".join(Run.Kind.values))

    class Meta:
        model = Run
        fields = ["id", "kind", "name", "status", "reason", "draft", "created_at"]


class RunSerializer(RunSummarySerializer):
    calls = serializers.SerializerMethodField()
    most_calls = serializers.SerializerMethodField()
    result = serializers.SerializerMethodField(help_text="What its finished calls show; the shape depends on `kind`.")

    class Meta(RunSummarySerializer.Meta):
        fields = [*RunSummarySerializer.Meta.fields, "calls", "most_calls", "result"]

    def get_calls(self, run: Run) -> list[UUID]:
        return list(run.steps.exclude(call=None).values_list("call", flat=True))

    def get_most_calls(self, run: Run) -> int:
        return running.plan_of(run).most_calls

    def get_result(self, run: Run) -> dict[str, Any] | None:
        # Looking at an experiment until it happens to show a winner would make that verdict unsound.
        is_early = (run.kind, run.status) == (Run.Kind.EXPERIMENT, Run.Status.RUNNING)
        result = None if is_early else running.result_of(run)
        return result.model_dump(mode="json") if result else None


class WhatIfSerializer(serializers.Serializer[Any]):
    prediction = TypedField(WhatIf)


class PromptPricesSerializer(serializers.Serializer[Any]):
    prices = TypedField(list[PromptPrice])


class MadeSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(required=False, max_length=80)


def _arguments(serializer: type[serializers.Serializer[Any]], request: Request, data: Any) -> dict[str, Any]:
    checked = serializer(data=data, context={"request": request})
    checked.is_valid(raise_exception=True)
    return dict(checked.validated_data)


def _starter(serializer: type[serializers.Serializer[Any]], start: Any, description: str) -> Any:
    class Start(APIView):
        @extend_schema(request=serializer, responses={201: RunSerializer}, description=description)
        def post(self, request: Request) -> Response:
            arguments = _arguments(serializer, request, request.data)
            run = start(current_workspace(request), user=acting_user(request), **arguments)
            return Response(RunSerializer(run).data, HTTPStatus.CREATED)

    return Start.as_view()


start_tuning = _starter(TuneSerializer, starting.start_tuning, "Tunes a new draft. Nothing is applied.")
start_experiment = _starter(ExperimentSerializer, starting.start_experiment, "Calls drafts in turn and compares them.")
start_suite = _starter(SuiteRunSerializer, starting.start_suite, "Calls scenarios and holds them to thresholds.")
start_measuring = _starter(MeasureSerializer, starting.start_measuring, "Calls at several lengths of instructions.")


class RunView(generics.GenericAPIView[Run]):
    queryset = Run.objects.all()
    serializer_class: type[serializers.BaseSerializer[Run]] = RunSerializer

    def get_queryset(self) -> QuerySet[Run]:
        return super().get_queryset().filter(workspace=current_workspace(self.request))


class Runs(RunView, generics.ListAPIView[Run]):
    """Runs, newest first."""

    serializer_class = RunSummarySerializer
    pagination_class = Paging


class OneRun(RunView, generics.RetrieveAPIView[Run]):
    """A run's progress, and what its finished calls show."""


class Cancel(RunView):
    """Stops a run. Its finished calls are kept."""

    @extend_schema(request=None)
    def post(self, request: Request, pk: int) -> Response:
        running.cancel(run := self.get_object())
        return Response(RunSerializer(run).data)


class Junit(RunView):
    """A suite's result as JUnit XML."""

    @extend_schema(responses={(200, "application/xml"): OpenApiTypes.STR})
    def get(self, request: Request, pk: int) -> HttpResponse:
        result = running.result_of(run := self.get_object())
        if not isinstance(result, SuiteResult):
            raise Http404("Only a suite's run has a JUnit report.")
        return HttpResponse(result.junit_xml(run.name), content_type="application/xml")


class Replay(APIView):
    """GET predicts, without dialling. POST makes a draft of the best trade-off."""

    @extend_schema(parameters=[LineSerializer], responses=WhatIfSerializer)
    def get(self, request: Request) -> Response:
        replayed = predict(current_workspace(request), **_arguments(LineSerializer, request, request.query_params))
        return Response({"prediction": replayed.model_dump(mode="json")})

    @extend_schema(request=LineSerializer, responses={201: MadeSerializer})
    def post(self, request: Request) -> Response:
        line = _arguments(LineSerializer, request, request.data).get("line")
        draft = draft_the_best(current_workspace(request), line, acting_user(request))
        return Response(MadeSerializer(draft).data, HTTPStatus.CREATED)


class PromptPrices(APIView):
    """Time to the first token against the length of the instructions, for each model, warm and cold apart."""

    @extend_schema(responses=PromptPricesSerializer)
    def get(self, request: Request) -> Response:
        return Response({"prices": [price.model_dump() for price in prompt_prices(current_workspace(request).pk)]})


class Capture(APIView):
    """Makes a scenario of this call's caller."""

    @extend_schema(request=MadeSerializer, responses={201: MadeSerializer})
    def post(self, request: Request, pk: UUID) -> Response:
        call = get_object_or_404(Call, workspace=current_workspace(request), pk=pk)
        scenario = scenario_from(call, **_arguments(MadeSerializer, request, request.data))
        return Response(MadeSerializer(scenario).data, HTTPStatus.CREATED)
