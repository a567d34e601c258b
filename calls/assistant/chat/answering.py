"""A chat request's way to the turn that answers it: the speaker check, the history, and compaction."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from uuid import UUID

from calls.assistant.board.publishing import write_behind, written_or_late
from calls.assistant.chat import compaction
from calls.assistant.chat.history import ChatHistory, PastTurn, PrivateHistory, is_running, messages_of
from calls.assistant.chat.pool import services_for
from calls.assistant.chat.snapshots import chat_snapshot
from calls.assistant.chat.speaker import heard_in
from calls.assistant.models import SpeakerCheck
from calls.assistant.stages import CompactionKind, Lane, Outcome, Stage, TurnScope
from calls.assistant.turn.marks import Marks
from calls.assistant.turn.pipeline import Turn
from calls.assistant.turn.records import SpeakerStanding
from calls.assistant.turn.responder import Ask, Responder
from calls.assistant.turn.tools import Toolbox
from calls.record.snapshot import Snapshot
from voicelab.directory.models import Contact
from voicelab.inference.chunks import Message
from voicelab.inference.faults import ModelFault
from voicelab.inference.servers import endpoints_for
from voicelab.profiles.models import Draft
from voicelab.runtime.database_thread import from_database
from voicelab.workspaces.models import Workspace

if TYPE_CHECKING:
    from calls.assistant.services import ModelServices

logger = logging.getLogger(__name__)

LOOK_EVERY_S = 0.25
NO_DATABASE = "The database did not answer during this turn. Try again once it is back."

# A broker that is down makes its caller wait, and the writer's thread has stages to publish.
_queueing = ThreadPoolExecutor(1, "compaction-queuer")


@dataclass(frozen=True)
class ChatRequest:
    workspace: Workspace
    history: ChatHistory
    contact: Contact | None
    draft: Draft | None
    request_id: UUID
    text: str
    lane: Lane
    recording_id: UUID | None
    # Data URLs by hash.
    photos: dict[str, str]


class ChatTurn:
    """Built in sync code, where it reads the settings; `events` then runs it on the event loop."""

    def __init__(self, request: ChatRequest, queue_compaction: Callable[[str], object]) -> None:
        self._request, self._queue_compaction = request, queue_compaction
        self._scope = request.history.scope
        # Held until the stream starts: only then is somebody sure to finish it.
        self._marks = Marks(self._scope, request.request_id, held=True)
        self._marks.enter(Stage.RECEIVED)
        self._snapshot = chat_snapshot(request.workspace, request.contact, request.draft, request.lane)
        self._endpoints = endpoints_for(self._scope.workspace_id)
        self._past = request.history.past().without(request.request_id)
        self._messages = messages_of(request.history, self._past)
        is_checked = request.contact and (request.lane is Lane.VOICE or request.recording_id)
        self._check = SpeakerCheck.objects.filter(workspace=request.workspace).first() if is_checked else None
        self._verdict: SpeakerStanding | None = None
        self._text = request.text

    async def events(self) -> AsyncGenerator[dict[str, Any]]:
        """`text` events, then one `done`. Closing the generator stops the model."""
        self._marks.release()
        turn: Turn | None = None
        failure = None
        try:
            turn = await self._begin()
            async for text in turn:
                yield {"type": "text", "text": text}
        except ModelFault as error:
            failure = str(error)
        except TimeoutError:
            failure = NO_DATABASE
        except Exception as error:
            # An exception's message may quote the words, and a private turn's must not reach the log.
            logger.error("A turn failed with %s.", type(error).__name__, exc_info=not self._scope.private)
            failure = "The Lab failed during this turn. Its log names the cause."
        finally:
            if turn is None:
                self._marks.finish(Outcome.FAILED if failure else Outcome.CANCELLED)
            else:
                turn.cancel()
                self._keep(turn)
        # The next request, whichever process takes it, must find this one in the history.
        await written_or_late()
        yield self._summary(turn, failure)

    async def resumed_events(self) -> AsyncGenerator[dict[str, Any]]:
        """For a request that the Lab has had before: that try's reply, or a new one if that try comes to nothing."""
        try:
            earlier = await self._earlier_answer()
        except TimeoutError:
            yield {**self._summary(None, NO_DATABASE), "outcome": Outcome.FAILED}
            return
        if earlier is None:
            async with aclosing(self.events()) as events:
                async for event in events:
                    yield event
            return
        if earlier.reply:
            yield {"type": "text", "text": earlier.reply}
        ending = {"outcome": Outcome.ANSWERED, "text": earlier.reply, "truncated": earlier.truncated}
        yield self._summary(None, None) | ending

    async def _earlier_answer(self) -> PastTurn | None:
        history, request_id = self._request.history, self._request.request_id
        while True:
            # In this order, so that a try which ends between the two is not missed.
            was_running = await from_database(lambda: is_running(self._scope, request_id))
            earlier = await from_database(lambda: history.answered(request_id))
            if earlier or not was_running:
                return earlier
            await asyncio.sleep(LOOK_EVERY_S)

    async def _begin(self) -> Turn:
        request = self._request
        services = await services_for(self._scope.workspace_id, self._endpoints)
        responder = _responder(services, self._snapshot, self._scope)
        early = responder.look_up(request.text, request.lane)
        try:
            self._text = await self._checked_text()
            if self._is_stranger:
                snapshot = await from_database(self._stranger_snapshot)
                responder = _responder(services, snapshot, replace(self._scope, contact_id=None))
            history = [] if self._is_stranger else await self._history(responder)
        except BaseException:
            early.task.cancel()
            raise
        ask = Ask(self._text, history, request.lane, photos=request.photos, speaker=self._verdict)
        return Turn(responder, ask, self._marks, early=early)

    async def _checked_text(self) -> str:
        request = self._request
        if self._check is None or request.contact is None:
            return request.text
        self._marks.enter(Stage.VOICE_CHECK)
        heard = await heard_in(self._check, self._scope, request.recording_id)
        self._verdict = heard.verdict_on(request.contact, request.workspace.region)
        own_words = heard.answer.text if heard.answer and not self._is_stranger else None
        return (own_words or "").strip() or request.text

    @property
    def _is_stranger(self) -> bool:
        return self._verdict in (SpeakerStanding.REJECTED, SpeakerStanding.FAILED)

    def _stranger_snapshot(self) -> Snapshot:
        draft = self._request.draft
        # A draft of the contact's own profile is theirs too.
        draft = None if draft is None or draft.scope == "contact" else draft
        return chat_snapshot(self._request.workspace, None, draft, self._request.lane)

    async def _history(self, responder: Responder) -> list[Message]:
        if self._past.chars <= compaction.BEFORE_REPLY_AT_CHARS:
            return self._messages
        history, chat, model = self._request.history, responder.services.chat, responder.model
        await compaction.compact(history, self._past, chat, model, self._marks, CompactionKind.BEFORE_REPLY, model)
        self._past = (await from_database(history.past)).without(self._request.request_id)
        return await from_database(lambda: messages_of(history, self._past))

    def _keep(self, turn: Turn) -> None:
        """A stored turn's record is its history. A private one has no record."""
        history = self._request.history
        if self._is_stranger or not turn.reply:
            return
        if isinstance(history, PrivateHistory):
            said = (turn.request_id, self._text, turn.reply)
            history.add(
                PastTurn(*said, turn.is_answered, turn.output.truncated, turn.messages, [*self._request.photos])
            )
        elif self._past.chars + len(self._text) + len(turn.reply) > compaction.BACKGROUND_AT_CHARS:
            # After the record, which the worker must find.
            write_behind(lambda: _queueing.submit(self._queue_compaction, str(self._scope.conversation_id)))

    def _summary(self, turn: Turn | None, failure: str | None) -> dict[str, Any]:
        figures = {} if turn is None else {"prep": turn.prep.model_dump(), "provider": turn.provider.model_dump()}
        return {
            "type": "done",
            "outcome": self._marks.detail,
            "error": failure,
            "text": turn.reply if turn else "",
            "truncated": turn.output.truncated if turn else False,
            "cold": turn.output.cold if turn else False,
            **figures,
        }


def _responder(services: "ModelServices", snapshot: Snapshot, scope: TurnScope) -> Responder:
    return Responder(services, snapshot, scope, Toolbox(scope, services.retriever, snapshot.reranker, on_call=False))
