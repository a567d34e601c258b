"""The assistant as a call's engine sees it."""

import asyncio
from collections.abc import Sequence
from uuid import UUID

from calls.assistant.board.publishing import written_or_late
from calls.assistant.conversations import open_conversation
from calls.assistant.models import Conversation
from calls.assistant.services import ModelServices
from calls.assistant.stages import Entry, Lane, Stage, TurnScope
from calls.assistant.turn import prompt
from calls.assistant.turn.marks import Marks
from calls.assistant.turn.pipeline import Turn
from calls.assistant.turn.records import Prep, Provider
from calls.assistant.turn.responder import Ask, Responder
from calls.assistant.turn.tools import Toolbox
from calls.record.snapshot import Snapshot
from voicelab.inference.chunks import Abilities, Message
from voicelab.inference.faults import REFUSALS, ModelFault
from voicelab.inference.metering import Meter

# Built as the worker starts, and not on the audio loop during a call's first turn.
for _shape in (Abilities, Entry, Prep, Provider):
    _shape.model_rebuild()

# OpenAI's reasoning models refuse a limit of one, which to a self-hosted server means only to read the prompt.
HOSTED_WARMING_TOKENS = 16


class Assistant:
    """Built in sync code, then used on one event loop, where nothing that it does waits on the database.

    A speech-to-speech engine has its own model, and uses only `toolbox` and `mark_turn`.
    """

    def __init__(
        self, workspace_id: int, snapshot: Snapshot, *, conversation_id: UUID, contact_id: int | None = None
    ) -> None:
        self._scope = TurnScope(workspace_id, conversation_id, contact_id, scripted=snapshot.scenario is not None)
        open_conversation(self._scope, Conversation.Kind.CALL)
        services = ModelServices(workspace_id, snapshot.models)
        self.speech, self.endpoints = services.speech, services.endpoints
        self.toolbox = Toolbox(self._scope, services.retriever, snapshot.reranker)
        self._responder = Responder(services, snapshot, self._scope, self.toolbox)
        self._running: set[asyncio.Task[None]] = set()
        self._retrieval_is_warm = False

    def meter_with(self, meter: Meter) -> None:
        self._responder.services.chat.meter = self.speech.meter = meter

    async def warm(self, history: Sequence[Message] = ()) -> None:
        """Has the model read the instructions and `history` now, so that the next turn pays only for its own words."""
        responder = self._responder
        chat = responder.services.chat
        if not self._retrieval_is_warm:
            await responder.look_up("hello", Lane.VOICE).task
            self._retrieval_is_warm = True
        tools = (await chat.abilities(responder.model)).tools
        messages = [*prompt.opening(responder.snapshot, history), {"role": "user", "content": "."}]
        limit = HOSTED_WARMING_TOKENS if chat.endpoint.is_paid else 1
        try:
            async for _ in chat.stream(responder.request(messages, with_tools=tools is not False), limit):
                pass
        except ModelFault as error:
            # The first turn finds out whether it was the tools that the server refused.
            if tools is not None or error.status not in REFUSALS:
                raise

    def begin(
        self, text: str, history: Sequence[Message], *, spoken: bool, held: bool = False, language: str | None = None
    ) -> Turn:
        """`history` holds what came before `text`."""
        ask = Ask(text, list(history), Lane.VOICE if spoken else Lane.WRITTEN, language)
        turn = Turn(self._responder, ask, Marks(self._scope, held=held), held=held)
        self._running.add(turn.task)
        turn.task.add_done_callback(self._running.discard)
        return turn

    def mark_turn(self) -> Marks:
        """Puts a turn that some other model answers on the board. Go on with `enter`, `count` and `finish`."""
        marks = Marks(self._scope)
        marks.enter(Stage.RECEIVED)
        return marks

    async def aclose(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        await self._responder.services.aclose()
        await written_or_late()
