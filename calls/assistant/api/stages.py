"""Reading and publishing stages, and the timeline that is joined from them."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from calls.assistant.api.base import ChatView, open_chat
from calls.assistant.board.outside import OutsideStage, publish_report
from calls.assistant.board.reading import StageReading, read
from calls.assistant.latency import ClientHalf, TurnLatency
from calls.assistant.models import Conversation
from calls.assistant.stages import CompactionKind, Outcome, Stage, TurnScope
from calls.assistant.voice_turns import record_voice_turn
from voicelab.web.api.checking import StrictSerializer, checked_body, checked_query
from voicelab.web.api.typed import read_as
from voicelab.workspaces.access import current_workspace, visible_workspaces

# A name and never a sentence, because the board holds no words.
NAME = r"^[A-Za-z0-9_.:/@+-]*$"
DETAILS: dict[Stage, list[str]] = {Stage.COMPACTING: [*map(str, CompactionKind)], Stage.DONE: [*map(str, Outcome)]}


class StageQuery(serializers.Serializer[Any]):
    request_id = serializers.UUIDField(default=None, help_text="Without it, whatever the board shows.")
    seq = serializers.IntegerField(default=None, help_text="Wait up to 25 s for the stage to pass this.")


class StageReport(StrictSerializer):
    joint_rules = {
        "anyOf": [
            {"properties": {"stage": {"enum": [stage.value for stage in Stage if stage not in DETAILS]}}},
            {"properties": {"stage": {"const": "done"}, "detail": {"enum": ["", *DETAILS[Stage.DONE]]}}},
            {
                "properties": {"stage": {"const": "compacting"}, "detail": {"enum": DETAILS[Stage.COMPACTING]}},
                "required": ["detail"],
            },
        ]
    }

    request_id = serializers.UUIDField()
    stage = serializers.ChoiceField([stage.value for stage in Stage])
    detail = serializers.RegexField(
        NAME, default="", allow_blank=True, max_length=64, help_text="A tool's name, a compaction's kind, an outcome."
    )
    by = serializers.RegexField(NAME, required=False, max_length=64, help_text="Who compacted; by default, you.")
    at_s = serializers.FloatField(default=None, allow_null=True, min_value=0, max_value=86_400)
    chars = serializers.IntegerField(default=None, allow_null=True, min_value=0, max_value=10**9)
    background = serializers.BooleanField(default=False)
    private = serializers.BooleanField(default=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["stage"] == Stage.DONE:
            attrs["detail"] = attrs["detail"] or Outcome.ANSWERED
        allowed = DETAILS.get(attrs["stage"])
        if allowed and attrs["detail"] not in allowed:
            raise ValidationError({"detail": f"For {attrs['stage']}, use one of: {', '.join(allowed)}."})
        return attrs


class StageView(ChatView):
    @extend_schema(parameters=[StageQuery], responses=StageReading)
    def get(self, request: Request, conversation_id: UUID) -> Response:
        """Waits up to 25 s for a turn's next stage."""
        # `board.sockets.long_poll` has done the waiting.
        query = checked_query(StageQuery, request)
        workspace_ids = set(visible_workspaces(request.user).values_list("pk", flat=True))
        return Response(read(conversation_id, query["request_id"], workspace_ids).model_dump(mode="json"))

    @extend_schema(request=StageReport, responses={200: StageReading, 409: None})
    def post(self, request: Request, conversation_id: UUID) -> Response:
        """Publishes a stage of your own agent's turn."""
        data = checked_body(StageReport, request)
        address = {"conversation_id": conversation_id, "private": data["private"]}
        scope = open_chat(request, address, Conversation.Kind.OUTSIDE).history.scope
        report = OutsideStage(
            request_id=data["request_id"],
            stage=Stage(data["stage"]),
            detail=data["detail"],
            by=data.get("by") or request.user.get_username(),
            at_s=data["at_s"],
            chars=data["chars"],
            background=data["background"],
        )
        publish_report(scope, report)
        return Response(read(conversation_id, report.request_id, [scope.workspace_id]).model_dump(mode="json"))


class LatencyReport(ClientHalf):
    conversation_id: UUID
    request_id: UUID
    private: bool = False


class LatencyView(ChatView):
    @extend_schema(request=LatencyReport, responses={201: TurnLatency, 404: None})
    def post(self, request: Request) -> Response:
        """Takes the client's half of a voice turn, and answers with the whole timeline."""
        report: LatencyReport = read_as(LatencyReport, request.data)
        workspace = current_workspace(request)
        scope = TurnScope(workspace.pk, report.conversation_id, private=True)
        if not report.private:
            chats = Conversation.objects.exclude(kind=Conversation.Kind.CALL)
            if not (conversation := chats.filter(workspace=workspace, pk=report.conversation_id).first()):
                raise NotFound('There is no such stored chat. For a private one, send "private": true.')
            scope = TurnScope(workspace.pk, conversation.pk, conversation.contact_id)
        client = ClientHalf(before=report.before, uploads=report.uploads, after=report.after)
        timeline = record_voice_turn(scope, report.request_id, client)
        return Response(timeline.model_dump(mode="json"), status.HTTP_201_CREATED)
