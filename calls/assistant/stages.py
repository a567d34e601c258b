"""Where a turn is, and what a conversation's board shows. Nothing here holds a word that anybody said."""

from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from typing import Self
from uuid import UUID

from pydantic import AwareDatetime, Field

from voicelab.frozen import Frozen
from voicelab.inference.chunks import PromptProgress

DONE_LEAVES_AFTER = timedelta(minutes=10)
# A process renews the lease of each entry that it is running, so that a killed one's turn is seen to have ended.
LEASE = timedelta(seconds=30)
FINISHED_KEPT = 64


class Stage(StrEnum):
    RECEIVED = "received"
    VOICE_CHECK = "voice_check"
    PREPARING = "preparing"
    MEMORY = "memory"
    MODEL = "model"
    THINKING = "thinking"
    WRITING = "writing"
    TOOL = "tool"
    COMPACTING = "compacting"
    DONE = "done"


class Lane(StrEnum):
    """Whether somebody is reading the answer or listening for it."""

    WRITTEN = "written"
    VOICE = "voice"


class Outcome(StrEnum):
    ANSWERED = "answered"
    CANCELLED = "cancelled"
    FAILED = "failed"


class CompactionKind(StrEnum):
    BEFORE_REPLY = "before_reply"
    BACKGROUND = "background"
    MANUAL = "manual"
    CLAUDE = "claude"
    CODEX = "codex"


@dataclass(frozen=True)
class TurnScope:
    """Whose turn it is, and so what it may read and leave behind."""

    workspace_id: int
    conversation_id: UUID
    contact_id: int | None = None
    private: bool = False
    # A scenario's words are nobody's: they become no memory and no recent query.
    scripted: bool = False


class Progress(Frozen):
    """What clients are shown of a request, besides its id and stage."""

    # A tool's name, a compaction's kind, or how the turn ended.
    detail: str = ""
    # Seconds from the request's first mark until it first entered each stage.
    entered: dict[Stage, float] = Field(default_factory=dict)
    thinking_chars: int = 0
    writing_chars: int = 0
    prompt_progress: PromptProgress | None = None
    # A compaction that nobody is waiting for.
    background: bool = False


class Entry(Progress):
    """All that is known of one request so far, so a screen that missed an entry needs only the next."""

    request_id: UUID
    stage: Stage
    started_at: AwareDatetime
    marked_at: AwareDatetime
    # None for an outside agent, which reports only when its stage changes.
    leased_until: AwareDatetime | None = None

    @property
    def done(self) -> bool:
        return self.stage is Stage.DONE

    def as_of(self, now: AwareDatetime) -> Self:
        """Failed, if its lease has run out."""
        if self.done or self.leased_until is None or now < self.leased_until:
            return self
        return self.model_copy(update={"stage": Stage.DONE, "detail": Outcome.FAILED})


class Compacted(Frozen):
    at: AwareDatetime
    kind: CompactionKind
    by: str


@dataclass(frozen=True)
class Mark:
    """An entry on its way to the board."""

    scope: TurnScope
    entry: Entry
    # A request's first mark takes the board over; a later one never takes it back from a newer request.
    opens: bool = False
    compacted: Compacted | None = None
    # It says nothing new, and only extends the lease.
    renews: bool = False


class Board(Frozen):
    seq: int = 0
    renewals: int = 0
    turn: Entry | None = None
    background: Entry | None = None
    compacted: Compacted | None = None

    @property
    def revision(self) -> int:
        """Rises with every write. `seq`, which clients take for progress, rises only with news."""
        return self.seq + self.renewals

    def after(self, mark: Mark) -> Self:
        entry = mark.entry
        slot, holder = ("background", self.background) if entry.background else ("turn", self.turn)
        changes: dict[str, object] = {"renewals": self.renewals + 1} if mark.renews else {"seq": self.seq + 1}
        changes["compacted"] = mark.compacted or self.compacted
        if mark.opens or holder is None or holder.request_id == entry.request_id:
            changes[slot] = entry
        return self.model_copy(update=changes)

    def entries(self, now: AwareDatetime) -> list[Entry]:
        """What is still on the board. An outside agent's entry that went quiet leaves as a done one does."""
        held = (self.turn, self.background)
        return [entry.as_of(now) for entry in held if entry and now - entry.marked_at < DONE_LEAVES_AFTER]

    def entry_for(self, request_id: UUID, now: AwareDatetime) -> Entry | None:
        return next((entry for entry in self.entries(now) if entry.request_id == request_id), None)

    def showing(self, now: AwareDatetime) -> Entry | None:
        """A running turn before a running background pass, and either before what has finished."""
        return min(self.entries(now), key=lambda entry: (entry.done, entry.background), default=None)
