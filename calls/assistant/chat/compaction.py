"""Folding a long chat's older turns into a summary."""

from collections.abc import Iterator, Sequence

from django.utils import timezone

from calls.assistant.chat.history import ChatHistory, Past, PastTurn
from calls.assistant.stages import Compacted, CompactionKind, Outcome, Stage
from calls.assistant.turn.marks import Marks
from voicelab.inference.chat import ChatModel
from voicelab.inference.faults import ModelFault
from voicelab.runtime.database_thread import from_database

# In characters of history. The background pass normally gets there first, so that no reply waits.
BACKGROUND_AT_CHARS = 6_000
BEFORE_REPLY_AT_CHARS = 12_000
KEPT_TURNS = 2
KEPT_CHARS = 2_000
CHARS_PER_REQUEST = 12_000
SUMMARY_TOKENS = 256

INSTRUCTIONS = (
    "You summarise conversations. Keep every name, number, date, decision and open question. "
    "Add nothing, and do not reply to the conversation."
)


async def compact(
    history: ChatHistory, past: Past, chat: ChatModel, model: str, marks: Marks, kind: CompactionKind, by: str
) -> bool:
    """Summarises all but the latest turns, as a stage of `marks`. The turns themselves stay on record."""
    older = _older_turns(past.turns)
    if not older:
        return False
    marks.enter(Stage.COMPACTING, kind)
    summary = past.summary
    for transcript in _transcripts(older):
        summary = await _summarise(chat, model, summary, transcript, urgent=kind is not CompactionKind.BACKGROUND)
    folded = await from_database(lambda: history.fold(past, summary, older[-1].number))
    if folded:
        marks.compacted(Compacted(at=timezone.now(), kind=kind, by=by))
    return folded


async def compact_aside(history: ChatHistory, chat: ChatModel, model: str, kind: CompactionKind, by: str) -> bool:
    """A pass of its own, which never takes the board from a running turn."""
    past = await from_database(history.past)
    marks = Marks(history.scope, background=True)
    outcome = Outcome.FAILED
    try:
        folded = await compact(history, past, chat, model, marks, kind, by)
        outcome = Outcome.ANSWERED
    finally:
        if marks.entered:
            marks.finish(outcome)
    return folded


def _older_turns(turns: Sequence[PastTurn]) -> Sequence[PastTurn]:
    first_kept = max(len(turns) - KEPT_TURNS, 1)
    while sum(turn.chars for turn in turns[first_kept:]) > KEPT_CHARS:
        first_kept += 1
    return turns[:first_kept]


def _transcripts(turns: Sequence[PastTurn]) -> Iterator[str]:
    """In pieces that a small model's context can hold."""
    piece = ""
    for turn in turns:
        lines = f"User: {turn.text}\nAssistant: {turn.reply_for_model}\n"[:CHARS_PER_REQUEST]
        if len(piece) + len(lines) > CHARS_PER_REQUEST:
            yield piece
            piece = ""
        piece += lines
    yield piece


async def _summarise(chat: ChatModel, model: str, earlier: str, transcript: str, *, urgent: bool) -> str:
    before = f"Summary of what came before:\n{earlier}\n\n" if earlier else ""
    messages = [
        {"role": "system", "content": INSTRUCTIONS},
        {"role": "user", "content": f"{before}{transcript}\nSummarise all of the above in one short paragraph."},
    ]
    # A thinking model would spend a short limit before it wrote a word.
    limit = SUMMARY_TOKENS if (await chat.abilities(model)).thinking is False else 8 * SUMMARY_TOKENS
    if not (summary := await chat.answer({"model": model, "messages": messages}, limit, urgent=urgent)):
        raise ModelFault("The chat model wrote an empty summary. Try again, or start a new conversation.")
    return summary
