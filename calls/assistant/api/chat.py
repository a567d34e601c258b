"""Turns, and the conversations that they make."""

import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any
from uuid import UUID

from asgiref.sync import async_to_sync
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from calls.assistant.api.base import ChatView, ForWhom, InConversation, open_chat, snapshot_for
from calls.assistant.board.publishing import written
from calls.assistant.chat.answering import ChatRequest, ChatTurn
from calls.assistant.chat.compaction import compact_aside
from calls.assistant.chat.history import PHOTOS_SHOWN, forget_private, is_taken
from calls.assistant.chat.pool import services_for
from calls.assistant.chat.snapshots import chat_snapshot
from calls.assistant.clauses import ClauseCutter, clauses_of, speakable
from calls.assistant.conversations import TurnConflict
from calls.assistant.models import LATEST_TURNS, MAX_TEXT_CHARS, SHA256, Conversation, SpeakerCheck, TurnRecord, Upload
from calls.assistant.stages import CompactionKind, Lane
from calls.assistant.tasks import compact_conversation
from voicelab.inference.chunks import Abilities
from voicelab.inference.servers import endpoints_for
from voicelab.web.api.checking import checked_body, checked_query
from voicelab.web.api.schema import NOT_BLANK
from voicelab.workspaces.access import current_workspace


class TurnRequest(InConversation):
    joint_rules = {
        "anyOf": [
            {"properties": {"text": {"pattern": NOT_BLANK}}},
            {"properties": {"photos": {"minItems": 1}}, "required": ["photos"]},
        ]
    }

    request_id = serializers.UUIDField()
    text = serializers.CharField(max_length=MAX_TEXT_CHARS, allow_blank=True)
    spoken = serializers.BooleanField(
        default=None, allow_null=True, help_text="Picks the voice lane. By default, true if there is a recording."
    )
    recording_id = serializers.UUIDField(default=None, allow_null=True)
    photos = serializers.ListField(child=serializers.RegexField(SHA256), default=list, max_length=PHOTOS_SHOWN)
    resume = serializers.BooleanField(
        default=False, help_text="If this request is running or answered, send its reply instead of refusing."
    )
    clauses = serializers.BooleanField(default=False, help_text="Also send the reply cut into pieces to speak.")


class TurnView(ChatView):
    @extend_schema(
        request=TurnRequest,
        responses={(200, "application/x-ndjson"): OpenApiTypes.STR, 409: None},
        description='Streams one JSON object a line: `{"type": "text", "text"}`, then one `{"type": "done", ...}`.',
    )
    def post(self, request: Request) -> StreamingHttpResponse:
        data = checked_body(TurnRequest, request)
        if not data["text"] and not data["photos"]:
            raise ValidationError({"text": ["Write something, or attach a photo."]})
        chat = open_chat(request, data)
        scope, recording_id = chat.history.scope, data["recording_id"]
        is_repeat = is_taken(chat.history, data["request_id"])
        if is_repeat and not data["resume"]:
            raise TurnConflict("This request_id has been answered, or is being. Choose a new one for each turn.")
        takes = Upload.objects.filter(conversation_id=scope.conversation_id, kind=Upload.Kind.TAKE)
        if recording_id and not scope.private and not takes.filter(pk=recording_id).exists():
            raise ValidationError({"recording_id": ["This conversation has no such recording. Upload it first."]})
        photos = chat.history.photos(data["photos"])
        if missing := [photo for photo in data["photos"] if photo not in photos]:
            raise ValidationError({"photos": [f"This conversation has no photo {missing[0]}. Upload it first."]})
        spoken = bool(recording_id) if data["spoken"] is None else data["spoken"]
        asked = ChatRequest(
            workspace=chat.workspace,
            history=chat.history,
            contact=chat.contact,
            draft=chat.draft,
            request_id=data["request_id"],
            text=data["text"],
            lane=Lane.VOICE if spoken else Lane.WRITTEN,
            recording_id=recording_id,
            photos=photos,
        )
        turn = ChatTurn(asked, queue_compaction=compact_conversation.delay)
        lines = _lines(turn.resumed_events() if is_repeat else turn.events(), with_clauses=data["clauses"])
        return StreamingHttpResponse(lines, content_type="application/x-ndjson", headers={"X-Accel-Buffering": "no"})


async def _lines(events: AsyncGenerator[dict[str, Any]], *, with_clauses: bool) -> AsyncIterator[bytes]:
    cutter = ClauseCutter(by_clause=True)
    async with aclosing(events):
        async for event in events:
            if with_clauses:
                clauses = clauses_of(event["text"]) if event["type"] == "done" else cutter.feed(event["text"])
                event = event | {"clauses": list(filter(None, map(speakable, clauses)))}
            yield json.dumps(event).encode() + b"\n"


class CompactionAnswer(serializers.Serializer[Any]):
    compacted = serializers.BooleanField(help_text="False if there was nothing to summarise.")


class CompactionView(ChatView):
    @extend_schema(request=InConversation, responses={200: CompactionAnswer, 409: None, 502: None})
    def post(self, request: Request) -> Response:
        """Summarises the older turns now, and answers when that is done."""
        chat = open_chat(request, checked_body(InConversation, request))
        model = chat_snapshot(chat.workspace, chat.contact, chat.draft).models["chat"]
        services = async_to_sync(services_for)(chat.workspace.pk, endpoints_for(chat.workspace.pk))
        by = request.user.get_username()
        compacted = async_to_sync(compact_aside)(chat.history, services.chat, model, CompactionKind.MANUAL, by)
        written().result()
        return Response({"compacted": compacted})


class ChatAbilities(Abilities):
    model: str
    speaker_check: bool


class AbilitiesView(ChatView):
    @extend_schema(parameters=[ForWhom], responses=ChatAbilities)
    def get(self, request: Request) -> Response:
        """What the chat model can do. Null where its server does not say and no turn has found out."""
        workspace = current_workspace(request)
        model = snapshot_for(workspace, checked_query(ForWhom, request)).models["chat"]
        services = async_to_sync(services_for)(workspace.pk, endpoints_for(workspace.pk))
        abilities = async_to_sync(services.chat.abilities)(model)
        is_checked = SpeakerCheck.objects.filter(workspace=workspace).exists()
        return Response(ChatAbilities(**dict(abilities), model=model, speaker_check=is_checked).model_dump())


class StoredTurn(serializers.ModelSerializer[TurnRecord]):
    class Meta:
        model = TurnRecord
        fields = [
            "request_id",
            "text",
            "reply",
            "photos",
            "outcome",
            "from_stranger",
            "failure",
            "prep",
            "provider",
            "created_at",
        ]


class StoredConversation(serializers.ModelSerializer[Conversation]):
    contact = serializers.CharField(source="contact.number", allow_null=True)
    turns = StoredTurn(source="latest_turns", many=True, help_text=f"The last {LATEST_TURNS}, oldest first.")

    class Meta:
        model = Conversation
        fields = ["id", "contact", "summary", "created_at", "turns"]


class ConversationView(ChatView):
    @extend_schema(responses={200: StoredConversation})
    def get(self, request: Request, conversation_id: UUID) -> Response:
        """A conversation's last 100 turns, and its summary."""
        conversation = get_object_or_404(Conversation, pk=conversation_id, workspace=current_workspace(request))
        return Response(StoredConversation(conversation).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, conversation_id: UUID) -> Response:
        """Deletes a chat with its words, recordings and photos. A private one is forgotten."""
        workspace = current_workspace(request)
        if not forget_private(workspace.pk, conversation_id):
            chats = Conversation.objects.exclude(kind=Conversation.Kind.CALL)
            get_object_or_404(chats, pk=conversation_id, workspace=workspace).delete()
        return Response(status=status.HTTP_204_NO_CONTENT)
