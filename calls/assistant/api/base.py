"""What the chat routes share: finding the conversation, naming faults, and Server-Timing."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from rest_framework import exceptions, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from calls.assistant.chat.history import ChatHistory, open_history
from calls.assistant.chat.snapshots import chat_snapshot
from calls.assistant.conversations import TurnConflict
from calls.assistant.models import Conversation
from calls.assistant.stages import TurnScope
from calls.record.snapshot import Snapshot
from voicelab.directory.finding import find_contact, get_or_create_contact
from voicelab.directory.models import Contact
from voicelab.inference.faults import ModelFault
from voicelab.profiles.models import Draft
from voicelab.web.api.checking import StrictSerializer
from voicelab.web.api.fields import NumberField, OwnRow
from voicelab.workspaces.access import current_workspace
from voicelab.workspaces.models import Workspace


class ForWhom(StrictSerializer):
    contact = NumberField(required=False, allow_blank=True, allow_null=True)
    contact_id = OwnRow(Contact, required=False, allow_null=True, help_text="A known contact, in place of `contact`.")
    draft = OwnRow(Draft, required=False, allow_null=True, help_text="Use this draft's settings.")


class InConversation(ForWhom):
    conversation_id = serializers.UUIDField()
    private = serializers.BooleanField(default=False)


@dataclass(frozen=True)
class Chat:
    workspace: Workspace
    history: ChatHistory
    contact: Contact | None
    draft: Draft | None


def _contact_in(workspace: Workspace, data: Mapping[str, Any], *, create: bool) -> Contact | None:
    known: Contact | None = data.get("contact_id")
    if known or not data.get("contact"):
        return known
    try:
        contact = (get_or_create_contact if create else find_contact)(workspace, data["contact"])
    except ValidationError as error:
        raise exceptions.ValidationError({"contact": error.messages}) from error
    return contact if contact.pk else None


def snapshot_for(workspace: Workspace, data: Mapping[str, Any]) -> Snapshot:
    """From the fields of `ForWhom`. Nothing is created."""
    return chat_snapshot(workspace, _contact_in(workspace, data, create=False), data.get("draft"))


def open_chat(request: Request, data: Mapping[str, Any], kind: Conversation.Kind = Conversation.Kind.CHAT) -> Chat:
    """From the fields of `InConversation`. A private request creates nothing, not even its contact."""
    workspace = current_workspace(request)
    draft = data.get("draft")
    if draft and draft.scope == "contact" and not data.get("contact"):
        # Its instructions describe that contact, so the speaker check must guard them too.
        data = {**data, "contact": draft.target}
    contact = _contact_in(workspace, data, create=not data["private"])
    scope = TurnScope(workspace.pk, data["conversation_id"], contact.pk if contact else None, data["private"])
    history = open_history(scope, kind)
    if contact is None and history.scope.contact_id:
        contact = Contact.objects.filter(pk=history.scope.contact_id).first()
    return Chat(workspace, history, contact, draft)


class ChatView(APIView):
    """Every answer says in Server-Timing how long the server worked, so that a client can tell that from its link."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        self._timings_ms: dict[str, float] = {}
        with self.timed("total"):
            response = super().dispatch(request, *args, **kwargs)
        response["Server-Timing"] = ", ".join(f"{name};dur={ms:.1f}" for name, ms in self._timings_ms.items())
        response["Cache-Control"] = "no-store"
        return response

    @contextmanager
    def timed(self, name: str) -> Iterator[None]:
        started = time.monotonic()
        try:
            yield
        finally:
            self._timings_ms[name] = (time.monotonic() - started) * 1000

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, TurnConflict):
            return Response({"detail": str(exc)}, status.HTTP_409_CONFLICT)
        if isinstance(exc, ModelFault):
            return Response({"detail": str(exc)}, status.HTTP_502_BAD_GATEWAY)
        return super().handle_exception(exc)
