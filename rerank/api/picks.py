from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from rerank.retrieval.picks import VOICE, WRITTEN, change_picks, effective_picks, list_choices, saved_picks
from voicelab.inference.listing import Listing
from voicelab.inference.models import MAX_MODEL_NAME_CHARS
from voicelab.web.api.checking import StrictSerializer, checked_body
from voicelab.workspaces.access import current_workspace


def _pick(help_text: str) -> serializers.CharField:
    return serializers.CharField(
        allow_blank=True, allow_null=True, max_length=MAX_MODEL_NAME_CHARS, help_text=help_text
    )


class EffectivePicksSerializer(serializers.Serializer[Any]):
    written = serializers.CharField()
    voice = serializers.CharField()


class PicksSerializer(StrictSerializer):
    rag_rerank_model = _pick("For written turns. Empty means the server's configured model.")
    rag_rerank_voice_model = _pick("For spoken turns, calls included. Empty means the written pick.")
    choices = serializers.ListField(
        child=serializers.CharField(),
        read_only=True,
        allow_null=True,
        help_text="The rerankers that the server lists now. Null, and not empty, if it could not be asked.",
    )
    server_problem = serializers.CharField(read_only=True, allow_null=True, help_text="Why there are no choices.")
    effective = EffectivePicksSerializer(read_only=True)


class PicksView(APIView):
    @extend_schema(responses=PicksSerializer)
    def get(self, request: Request) -> Response:
        """The reranker for written turns, the one for spoken turns, and what may be picked."""
        workspace_id = current_workspace(request).pk
        return _picks_response(workspace_id, list_choices(workspace_id))

    @extend_schema(request=PicksSerializer, responses=PicksSerializer)
    def patch(self, request: Request) -> Response:
        """Change either pick or both. A name that the server does not list is refused with the list."""
        workspace_id = current_workspace(request).pk
        given = checked_body(PicksSerializer, request, partial=True)
        choices = list_choices(workspace_id)
        change_picks(workspace_id, {key: name or "" for key, name in given.items()}, choices)
        return _picks_response(workspace_id, choices)


def _picks_response(workspace_id: int, choices: Listing) -> Response:
    saved = saved_picks(workspace_id)
    picks = {
        WRITTEN: saved.rag_rerank_model,
        VOICE: saved.rag_rerank_voice_model,
        "choices": choices.names,
        "server_problem": choices.problem,
        "effective": effective_picks(workspace_id),
    }
    return Response(PicksSerializer(picks).data)
