"""What a chat has said so far: in rows or, if it is private, in this process's memory alone."""

import base64
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Protocol
from uuid import UUID

from cachetools import TTLCache
from django.db.models import Exists, OuterRef
from django.utils import timezone

from calls.assistant.board import store
from calls.assistant.conversations import ANOTHER_CONTACT, TurnConflict, open_conversation
from calls.assistant.models import Conversation, TurnRecord, Upload
from calls.assistant.stages import Outcome, TurnScope
from calls.assistant.turn import prompt
from voicelab.inference.chunks import Message

PHOTOS_SHOWN = 4
PRIVATE_IDLE_S = 30 * 60
PRIVATE_MEMORY_BYTES = 256 * 2**20
# What a private chat is taken to hold besides its photos; compaction keeps it under this.
PRIVATE_TEXT_BYTES = 2**17
# A turn's last mark is written just before its record.
RECORD_FOLLOWS_WITHIN = timedelta(seconds=10)
BROKE_OFF = " [The reply broke off here.]"


@dataclass(frozen=True)
class PastTurn:
    request_id: UUID
    text: str
    reply: str
    # False if it was stopped or failed part of the way through.
    is_whole: bool
    # It ended at the length limit.
    truncated: bool
    tool_messages: Sequence[Message] = ()
    photos: Sequence[str] = ()
    number: int = 0

    @property
    def reply_for_model(self) -> str:
        return self.reply if self.is_whole else self.reply + BROKE_OFF

    @property
    def chars(self) -> int:
        return len(self.text) + len(self.reply) + sum(len(message["content"]) for message in self.tool_messages)


@dataclass(frozen=True)
class Past:
    summary: str = ""
    # The number of the last turn that the summary covers.
    summarised_through: int = 0
    turns: Sequence[PastTurn] = ()

    @property
    def chars(self) -> int:
        return sum(turn.chars for turn in self.turns)

    def without(self, request_id: UUID) -> "Past":
        """A request that is sent again takes the place of its earlier try."""
        return replace(self, turns=[turn for turn in self.turns if turn.request_id != request_id])


class ChatHistory(Protocol):
    """Every method may wait on the database or the file store."""

    scope: TurnScope

    def past(self) -> Past: ...

    def answered(self, request_id: UUID) -> PastTurn | None:
        """The turn that answered this request in full, if one did."""

    def fold(self, past: Past, summary: str, through: int) -> bool:
        """Puts `summary` in place of the turns up to `through`. False if another pass got there first."""

    def photos(self, hashes: Sequence[str]) -> dict[str, str]:
        """Data URLs of those that this conversation holds."""


def data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def messages_of(history: ChatHistory, past: Past) -> list[Message]:
    messages: list[Message] = []
    if past.summary:
        # Not a system message: it is made of the person's words, and must not gain the instructions' authority.
        messages += [
            {"role": "user", "content": f"Summary of our conversation so far:\n{past.summary}"},
            {"role": "assistant", "content": "Thank you, I have that in mind."},
        ]
    shown = history.photos([photo for turn in past.turns for photo in turn.photos][-PHOTOS_SHOWN:])
    for turn in past.turns:
        images = [shown[photo] for photo in turn.photos if photo in shown]
        question = prompt.question(turn.text, None, None, images)
        messages += [question, *turn.tool_messages, {"role": "assistant", "content": turn.reply_for_model}]
    return messages


def _past_turn(row: TurnRecord) -> PastTurn:
    is_whole, truncated = row.outcome == Outcome.ANSWERED, row.provider.get("truncated", False)
    return PastTurn(row.request_id, row.text, row.reply, is_whole, truncated, row.tool_messages, row.photos, row.pk)


@dataclass
class StoredHistory:
    scope: TurnScope

    def past(self) -> Past:
        conversation = Conversation.objects.filter(pk=self.scope.conversation_id).first()
        if conversation is None:
            return Past()
        rows = conversation.turns.filter(pk__gt=conversation.summarised_through, from_stranger=False).exclude(reply="")
        later_try = conversation.turns.filter(request_id=OuterRef("request_id"), pk__gt=OuterRef("pk"))
        turns = [_past_turn(row) for row in rows.exclude(Exists(later_try)).order_by("pk")]
        return Past(conversation.summary, conversation.summarised_through, turns)

    def answered(self, request_id: UUID) -> PastTurn | None:
        tries = TurnRecord.objects.filter(conversation_id=self.scope.conversation_id, request_id=request_id)
        row = tries.filter(outcome=Outcome.ANSWERED).first()
        return _past_turn(row) if row else None

    def fold(self, past: Past, summary: str, through: int) -> bool:
        same = Conversation.objects.filter(pk=self.scope.conversation_id, summarised_through=past.summarised_through)
        return bool(same.update(summary=summary, summarised_through=through))

    def photos(self, hashes: Sequence[str]) -> dict[str, str]:
        found = {}
        for upload in Upload.objects.filter(conversation_id=self.scope.conversation_id, sha256__in=hashes):
            with upload.file.open("rb") as file:
                found[upload.sha256] = data_url(upload.media_type, file.read())
        return {photo: found[photo] for photo in hashes if photo in found}


@dataclass
class PrivateHistory:
    scope: TurnScope
    _past: Past = field(default_factory=Past)
    _photos: dict[str, str] = field(default_factory=dict)

    def past(self) -> Past:
        return self._past

    def answered(self, request_id: UUID) -> PastTurn | None:
        return next((turn for turn in self._past.turns if turn.request_id == request_id and turn.is_whole), None)

    def add(self, turn: PastTurn) -> None:
        with _lock:
            number = 1 + (self._past.turns[-1].number if self._past.turns else self._past.summarised_through)
            past = self._past.without(turn.request_id)
            self._past = replace(past, turns=[*past.turns, replace(turn, number=number)])

    def fold(self, past: Past, summary: str, through: int) -> bool:
        with _lock:
            if unchanged := self._past.summarised_through == past.summarised_through:
                self._past = Past(summary, through, [turn for turn in self._past.turns if turn.number > through])
        return unchanged

    def photos(self, hashes: Sequence[str]) -> dict[str, str]:
        held = self._photos
        return {photo: held[photo] for photo in hashes if photo in held}

    def add_photo(self, sha256: str, url: str) -> None:
        with _lock:
            self._photos = dict([*self._photos.items(), (sha256, url)][-2 * PHOTOS_SHOWN :])
            _private[self.scope.workspace_id, self.scope.conversation_id] = self

    def size_bytes(self) -> int:
        return PRIVATE_TEXT_BYTES + sum(map(len, self._photos.values()))


_lock = threading.Lock()
_private: TTLCache[tuple[int, UUID], PrivateHistory] = TTLCache(
    PRIVATE_MEMORY_BYTES, PRIVATE_IDLE_S, getsizeof=PrivateHistory.size_bytes
)


def open_history(scope: TurnScope, kind: Conversation.Kind = Conversation.Kind.CHAT) -> ChatHistory:
    """Its scope names the conversation's own contact. A conversation is private, or stored, for life."""
    if scope.private:
        return _open_private(scope)
    with _lock:
        is_private = (scope.workspace_id, scope.conversation_id) in _private
    if is_private or store.is_private(scope.workspace_id, scope.conversation_id):
        raise TurnConflict('This conversation is private. Send "private": true, or choose a new conversation_id.')
    conversation = open_conversation(scope, kind)
    if conversation.kind == Conversation.Kind.CALL:
        raise TurnConflict("This conversation is a call. Choose a new conversation_id.")
    return StoredHistory(TurnScope(scope.workspace_id, conversation.pk, conversation.contact_id))


def _open_private(scope: TurnScope) -> PrivateHistory:
    if Conversation.objects.filter(pk=scope.conversation_id).exists():
        raise TurnConflict("This conversation is stored, so it cannot become private. Choose a new conversation_id.")
    key = (scope.workspace_id, scope.conversation_id)
    with _lock:
        # Set again each time, which restarts its idle clock.
        history = _private[key] = _private.get(key) or PrivateHistory(scope)
        if history.scope.contact_id is None and history.past() == Past():
            history.scope = scope
    if scope.contact_id not in (None, history.scope.contact_id):
        raise TurnConflict(ANOTHER_CONTACT)
    return history


def forget_private(workspace_id: int, conversation_id: UUID) -> bool:
    with _lock:
        return _private.pop((workspace_id, conversation_id), None) is not None


def forget_private_of(contact_id: int) -> None:
    with _lock:
        for key in [key for key, history in _private.items() if history.scope.contact_id == contact_id]:
            del _private[key]


def is_taken(history: ChatHistory, request_id: UUID) -> bool:
    """It is being answered, or has been. A request that failed or was stopped may be sent again under its id."""
    return is_running(history.scope, request_id) or history.answered(request_id) is not None


def is_running(scope: TurnScope, request_id: UUID) -> bool:
    """Until its answer must have reached the history."""
    entry = store.find_entry(scope, request_id)
    if entry and entry.detail == Outcome.ANSWERED and timezone.now() - entry.marked_at < RECORD_FOLLOWS_WITHIN:
        return True
    return bool(entry and not entry.done)
