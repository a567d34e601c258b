"""Applying a draft to a hosted agent, and undoing it, by the API."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from calls.agents.api import AgentField
from calls.hosted.applying import apply_to_agent, preview, undo_change
from calls.hosted.models import PlatformChange
from calls.hosted.platforms.faults import PlatformFault
from voicelab.profiles.api.serializers import DifferenceSerializer
from voicelab.profiles.editing import Conflict
from voicelab.profiles.models import Draft
from voicelab.web.api.checking import StrictSerializer, checked_body, checked_query
from voicelab.web.api.rows import ModelT, WorkspaceRows
from voicelab.workspaces.access import Right, acting_user


class HostedAgentSerializer(StrictSerializer):
    agent = AgentField()

    def validate_agent(self, agent: Any) -> Any:
        if not agent.pk:
            raise serializers.ValidationError("Save the agent first, so that the change can be undone.")
        return agent


class HostedApplySerializer(HostedAgentSerializer):
    draft_revision = serializers.IntegerField(help_text="From the preview.")
    fingerprint = serializers.CharField(help_text="From the preview.")


class HostedPreviewSerializer(serializers.Serializer[Any]):
    draft_revision = serializers.IntegerField()
    fingerprint = serializers.CharField(help_text="It differs after any edit to the agent.")
    differences = DifferenceSerializer(many=True)
    lacking = serializers.DictField(child=serializers.CharField(), help_text="What the platform cannot take, and why.")


class PlatformChangeSerializer(serializers.ModelSerializer[PlatformChange]):
    agent = serializers.CharField(source="agent.name")

    class Meta:
        model = PlatformChange
        fields = ["id", "created_at", "agent", "draft", "undoes", "before", "after", "outcome", "note", "version"]


class AsksThePlatform(WorkspaceRows[ModelT]):
    write_role = Right.CHANGE_LIVE

    def handle_exception(self, exc: Exception) -> Response:
        return super().handle_exception(Conflict(str(exc)) if isinstance(exc, PlatformFault) else exc)


class ApplyToAgent(AsksThePlatform[Draft]):
    """GET previews applying a draft to a hosted agent. POST applies it, or answers 409 if either has changed."""

    queryset = Draft.objects.all()

    @extend_schema(parameters=[HostedAgentSerializer], responses={200: HostedPreviewSerializer, 409: None})
    def get(self, request: Request, pk: int) -> Response:
        draft = self.get_object()
        seen = preview(draft, **checked_query(HostedAgentSerializer, request))
        differences = [{"key": key, "before": seen.live.settings[key], "after": to} for key, to in seen.changes.items()]
        told = {"draft_revision": draft.revision, "fingerprint": seen.live.fingerprint, "lacking": seen.lacking}
        return Response(HostedPreviewSerializer(told | {"differences": differences}).data)

    @extend_schema(request=HostedApplySerializer, responses={200: PlatformChangeSerializer, 409: None})
    def post(self, request: Request, pk: int) -> Response:
        draft = self.get_object()
        change = apply_to_agent(draft, user=acting_user(request), **checked_body(HostedApplySerializer, request))
        return Response(PlatformChangeSerializer(change).data)


class PlatformChanges(WorkspaceRows[PlatformChange], generics.ListAPIView[PlatformChange]):
    """Every apply to a hosted agent, and every undoing of one, newest first."""

    queryset = PlatformChange.objects.select_related("agent")
    serializer_class = PlatformChangeSerializer


class UndoOnPlatform(AsksThePlatform[PlatformChange]):
    """Undoes an apply to a hosted agent, or answers 409 if one of its settings has changed again."""

    queryset = PlatformChange.objects.select_related("agent")

    @extend_schema(request=None, responses={200: PlatformChangeSerializer, 409: None})
    def post(self, request: Request, pk: int) -> Response:
        return Response(PlatformChangeSerializer(undo_change(self.get_object(), acting_user(request))).data)
