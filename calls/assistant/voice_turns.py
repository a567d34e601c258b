"""Keeping timelines: a log line, then a line of the conversation's JSONL, then the row, which can be rebuilt."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID

from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from calls.assistant.board import store
from calls.assistant.conversations import ROOT_FOLDER, journal_of
from calls.assistant.latency import ClientHalf, TurnLatency, join
from calls.assistant.models import Conversation, VoiceTurn
from calls.assistant.stages import TurnScope
from calls.assistant.turn.records import log_line
from voicelab.directory.models import Contact
from voicelab.workspaces.models import Workspace


class JournalLine(TurnLatency):
    contact_id: int | None = None


@dataclass
class Rebuilt:
    added: int = 0
    present: int = 0
    # Each line or file that could not be used, with the reason.
    skipped: list[str] = field(default_factory=list)


def record_voice_turn(scope: TurnScope, request_id: UUID, client: ClientHalf) -> TurnLatency:
    """A half that is sent again changes nothing, and gets the first answer."""
    row = VoiceTurn.objects.filter(conversation_id=scope.conversation_id, request_id=request_id).first()
    if row:
        return TurnLatency.model_validate(row.timeline)
    timeline = join(request_id, client, store.find_entry(scope, request_id), timezone.now())
    log_line("voice-turn", scope, request_id, timeline.figures)
    if not scope.private:
        _append(scope, JournalLine(**dict(timeline), contact_id=scope.contact_id))
        _write_row(scope.workspace_id, scope.conversation_id, timeline)
    return timeline


def _append(scope: TurnScope, line: JournalLine) -> None:
    name = journal_of(scope.workspace_id, scope.conversation_id)
    text = line.model_dump_json().encode() + b"\n"
    try:
        path = Path(default_storage.path(name))
    except NotImplementedError:
        _rewrite_with(name, text, scope.conversation_id)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as journal:
        journal.seek(max(journal.tell() - 1, 0))
        journal.write(_line_break_after(journal.read(1)) + text)


def _line_break_after(earlier: bytes) -> bytes:
    """A crash may have left half a line, which must not swallow the next."""
    return b"" if earlier[-1:] in (b"", b"\n") else b"\n"


@transaction.atomic
def _rewrite_with(name: str, text: bytes, conversation_id: UUID) -> None:
    """An object store cannot append. The conversation's lock keeps two writers from losing each other's line."""
    Conversation.objects.select_for_update().get(pk=conversation_id)
    earlier = _read(name)
    with default_storage.open(name, "wb") as journal:
        journal.write(earlier + _line_break_after(earlier) + text)


def _read(name: str) -> bytes:
    with suppress(FileNotFoundError), default_storage.open(name, "rb") as journal:
        return bytes(journal.read())
    return b""


def _write_row(workspace_id: int, conversation_id: UUID, timeline: TurnLatency) -> bool:
    content = timeline.model_dump(mode="json", include=set(TurnLatency.model_fields))
    return VoiceTurn.objects.get_or_create(
        conversation_id=conversation_id,
        request_id=timeline.request_id,
        defaults={"workspace_id": workspace_id, "timeline": content, "created_at": timeline.at},
    )[1]


def rebuild_voice_turns() -> Rebuilt:
    """Adds the row of every JSONL line that lacks one, and its conversation if that is gone too."""
    rebuilt = Rebuilt()
    for workspace_id, conversation_id in _folders():
        name = journal_of(workspace_id, conversation_id)
        for number, text in enumerate(_read(name).splitlines(), 1):
            if not text.strip():
                continue
            try:
                line = JournalLine.model_validate_json(text.decode("utf-8-sig"))
            except ValueError:
                rebuilt.skipped.append(f"{name}, line {number}: not a whole timeline")
                continue
            contact = Contact.objects.filter(workspace_id=workspace_id, pk=line.contact_id or 0).first()
            times = {"created_at": line.at, "active_at": line.at}
            owner = {"workspace_id": workspace_id, "contact": contact, "kind": Conversation.Kind.CHAT}
            Conversation.objects.get_or_create(pk=conversation_id, defaults=owner | times)
            if _write_row(workspace_id, conversation_id, line):
                rebuilt.added += 1
            else:
                rebuilt.present += 1
    return rebuilt


def _folders() -> Iterator[tuple[int, UUID]]:
    for workspace_id in Workspace.objects.values_list("pk", flat=True):
        try:
            names = default_storage.listdir(f"{ROOT_FOLDER}/{workspace_id}")[0]
        except FileNotFoundError:
            continue
        for name in names:
            with suppress(ValueError):
                yield workspace_id, UUID(name)
