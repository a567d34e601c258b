"""What a finished turn leaves: two log lines without words, and a row that holds the same."""

import logging
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import partial
from typing import Any, Literal
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from calls.assistant.board.publishing import write_behind
from calls.assistant.models import Conversation, TurnRecord
from calls.assistant.stages import Lane, Outcome, Stage, TurnScope
from rerank.retrieval.queries import record_query
from voicelab.frozen import Frozen

logger = logging.getLogger("calls.assistant")


class SpeakerStanding(StrEnum):
    """Of the speaker check. Only an accepted speaker is taken for the contact."""

    ACCEPTED = "accepted"
    REJECTED = "rejected"
    FAILED = "failed"


class Prep(Frozen):
    lane: Lane
    marks: dict[Stage, float]
    reranker: str | None
    fallback_reason: str | None
    retrieval_s: float | None
    early_retrieval: Literal["used", "discarded"] | None
    facts: int
    memories: int
    speaker: SpeakerStanding | None


class Provider(Frozen):
    model: str
    outcome: Outcome
    first_token_s: float | None
    # The share of the prompt that the server had already read.
    cached_share: float | None
    input_tokens: int | None
    output_tokens: int | None
    thinking_chars: int
    writing_chars: int
    tools: tuple[str, ...]
    unsupported: tuple[str, ...]
    # The reply was cut off by the token limit, or by the end of the model's context.
    truncated: bool = False
    declined: bool = False


@dataclass(frozen=True)
class Exchange:
    text: str
    reply: str
    tool_messages: list[dict[str, Any]]
    photos: list[str]
    failure: str
    facts: list[str]


def log_line(tag: str, scope: TurnScope, request_id: UUID, figures: Frozen) -> None:
    label = "private" if scope.private else f"conversation={scope.conversation_id} request={request_id}"
    logger.info("[%s] %s %s", tag, label, figures.model_dump_json())


def record_turn(scope: TurnScope, request_id: UUID, prep: Prep, provider: Provider, exchange: Exchange) -> None:
    """Returns at once: even the log is written behind, since a full pipe would stop the audio."""
    if scope.private and prep.fallback_reason:
        # A server's error may quote the query.
        prep = prep.model_copy(update={"fallback_reason": "withheld"})
    write_behind(partial(log_line, "turn-prep", scope, request_id, prep))
    write_behind(partial(log_line, "turn-provider", scope, request_id, provider))
    if not scope.private:
        write_behind(partial(_store, scope, request_id, prep, provider, exchange, timezone.now()))


@transaction.atomic
def _store(
    scope: TurnScope, request_id: UUID, prep: Prep, provider: Provider, exchange: Exchange, finished_at: datetime
) -> None:
    # The conversation is gone if its contact was deleted during the turn.
    if not Conversation.objects.filter(pk=scope.conversation_id).update(active_at=finished_at):
        return
    # An earlier try may have committed just as its connection broke.
    if TurnRecord.objects.filter(conversation=scope.conversation_id, request_id=request_id, created_at=finished_at):
        return
    from_stranger = prep.speaker in (SpeakerStanding.REJECTED, SpeakerStanding.FAILED)
    if not from_stranger and not scope.scripted:
        record_query(scope.workspace_id, exchange.text, scope.contact_id, scope.conversation_id)
    TurnRecord.objects.create(
        workspace_id=scope.workspace_id,
        conversation_id=scope.conversation_id,
        request_id=request_id,
        lane=prep.lane,
        outcome=provider.outcome,
        from_stranger=from_stranger,
        text=exchange.text,
        reply=exchange.reply.replace("\x00", ""),
        tool_messages=exchange.tool_messages,
        photos=exchange.photos,
        failure=exchange.failure,
        facts=exchange.facts,
        prep=prep.model_dump(mode="json"),
        provider=provider.model_dump(mode="json"),
        created_at=finished_at,
    )
