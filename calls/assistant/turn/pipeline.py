"""One turn, on a call or in a chat: retrieve, ask the model, run its tools, and leave a record."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from http import HTTPStatus
from typing import Self
from uuid import UUID

from calls.assistant.stages import Lane, Outcome, Stage
from calls.assistant.turn import prompt
from calls.assistant.turn.fences import FenceFilter
from calls.assistant.turn.knowing import DO_NOT_KNOW, is_unanswerable
from calls.assistant.turn.lookup import Lookup
from calls.assistant.turn.marks import Marks
from calls.assistant.turn.output import ModelOutput
from calls.assistant.turn.records import Exchange, Prep, Provider, record_turn
from calls.assistant.turn.responder import Ask, Responder
from calls.assistant.turn.tools import HANG_UP
from rerank.retrieval.retriever import Retrieval
from voicelab.inference.chunks import Message
from voicelab.inference.faults import REFUSALS, ModelFault

TOOL_ROUNDS = 4


class Turn(AsyncIterator[str]):
    """Starts at once and yields the reply's text; a fault is raised from the iteration.

    A held turn is a guess that the caller has finished. Until `release` it publishes, logs and stores nothing and
    runs no tool, so cancelling it leaves no trace.
    """

    def __init__(
        self, responder: Responder, ask: Ask, marks: Marks, *, held: bool = False, early: Lookup | None = None
    ) -> None:
        self.marks = marks
        self._pieces: asyncio.Queue[str | None] = asyncio.Queue()
        self.output = ModelOutput(marks, self._pieces.put_nowait)
        self.retrieval: Retrieval | None = None
        self.tools_used: list[str] = []
        # The tool exchanges, to keep in history between the question and the reply.
        self.messages: list[Message] = []
        # What this turn would have used and the model lacks: "tools", "images".
        self.unsupported: list[str] = []
        # The reply is the Lab's own, that it does not know, and no model was asked.
        self.declined = False
        self._omitted: list[str] = []
        self._responder, self._ask = responder, ask
        self._fault: BaseException | None = None
        self._released = asyncio.Event()
        if not held:
            self._released.set()
        if not marks.entered:
            marks.enter(Stage.RECEIVED)
        self._early = early
        if early and (early.query, early.contact_id) == (ask.text, responder.scope.contact_id):
            self._lookup = early
        else:
            if early:
                early.task.cancel()
            self._lookup = responder.look_up(ask.text, ask.lane)
        self.task = asyncio.create_task(self._run())
        self.task.add_done_callback(self._ended)

    @property
    def request_id(self) -> UUID:
        return self.marks.request_id

    @property
    def reply(self) -> str:
        return self.output.text

    @property
    def is_answered(self) -> bool:
        return self.task.done() and not self.task.cancelled() and self.task.exception() is None

    @property
    def hang_up(self) -> bool:
        return HANG_UP.name in self.tools_used

    def release(self) -> None:
        if self._released.is_set():
            return
        self._released.set()
        self.marks.release()
        if Stage.DONE in self.marks.entered:
            self._record()

    def cancel(self) -> None:
        """Closes the model's stream. The iteration then ends without an error."""
        self.task.cancel()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> str:
        if (piece := await self._pieces.get()) is not None:
            return piece
        self._pieces.put_nowait(None)
        raise self._fault or StopAsyncIteration

    async def _run(self) -> None:
        responder, ask = self._responder, self._ask
        self.marks.enter(Stage.PREPARING)
        abilities = await responder.services.chat.abilities(responder.model)
        wanted = {"tools": abilities.tools}
        if ask.photos or prompt.has_images(ask.history):
            wanted["images"] = abilities.images
        self.unsupported = [name for name, able in wanted.items() if able is False]
        self.marks.enter(Stage.MEMORY)
        self.retrieval = await self._lookup.task
        if await self._cannot_know():
            self.declined = True
            self.marks.enter(Stage.MODEL)
            self.output.say(DO_NOT_KNOW)
            return
        calls = await self._ask_finding_out([name for name, able in wanted.items() if able is None])
        for round_number in range(1, TOOL_ROUNDS + 1):
            if not calls:
                return
            await self._run_tools(calls)
            if self.hang_up and self.reply:
                return
            calls = await self._ask_model(self.unsupported, may_call=round_number < TOOL_ROUNDS)

    async def _cannot_know(self) -> bool:
        services, snapshot, ask = self._responder.services, self._responder.snapshot, self._ask
        # The reranker that judges it reads English only.
        if not services.chat.endpoint.is_built_in or (ask.language or snapshot.language or "en") != "en":
            return False
        return await is_unanswerable(services.built_in, ask.text, self.retrieval, snapshot, ask.history)

    async def _ask_finding_out(self, untried: list[str]) -> list[Message]:
        """If the server refuses the request, find the untried features without which it accepts."""
        attempts = [[], *([name] for name in untried), *([untried] if len(untried) > 1 else [])]
        refusals: list[ModelFault] = []
        for dropped in attempts:
            try:
                calls = await self._ask_model([*self.unsupported, *dropped])
            except ModelFault as error:
                if error.status not in REFUSALS:
                    raise
                refusals.append(error)
                continue
            self.unsupported += dropped
            # A server error may have been chance, so only a plain refusal is remembered.
            if all(refusal.status != HTTPStatus.INTERNAL_SERVER_ERROR for refusal in refusals):
                learnt = {name: name not in dropped for name in untried}
                self._responder.services.chat.learn(self._responder.model, **learnt)
            return calls
        raise refusals[0]

    async def _ask_model(self, without: list[str], *, may_call: bool = True) -> list[Message]:
        """Streams one answer, and returns the tool calls in it."""
        responder, ask = self._responder, self._ask
        messages = [*responder.messages(ask, self.retrieval), *self.messages]
        if "images" in without:
            messages = prompt.without_images(messages)
        body = responder.request(messages, with_tools="tools" not in without)
        if not may_call:
            body["tool_choice"] = "none"
        self.marks.enter(Stage.MODEL)
        limit = int(responder.snapshot.value("max_reply_tokens") or 0)
        # A capable model may have reason to write <memory>.
        fences = FenceFilter() if responder.services.chat.endpoint.is_built_in else None
        async with aclosing(responder.services.chat.stream(body, limit, may_think=ask.lane is Lane.WRITTEN)) as chunks:
            calls = await self.output.read(chunks, fences)
        if not responder.services.chat.quirks[responder.model].takes_temperature:
            self._omitted = ["temperature"]
        # The built-in model may spend a short limit on a tag that is dropped, which is no reason to end a call.
        may_be_silent = fences is not None and ask.lane is Lane.VOICE
        if self.output.truncated and not (self.reply or calls or may_be_silent):
            raise ModelFault(
                f"The model reached its length limit before writing a word (max_reply_tokens is {limit}). "
                "Thinking counts against it: raise Reply length, or choose a model that does not think first."
            )
        return calls

    async def _run_tools(self, calls: list[Message]) -> None:
        await self._released.wait()
        toolbox = self._responder.toolbox
        exchange: list[Message] = [{"role": "assistant", "content": "", "tool_calls": calls}]
        for call in calls:
            name = call["function"]["name"]
            # A name that the model made up could hold anything, and the board holds no words.
            if name in toolbox.tools:
                self.marks.enter(Stage.TOOL, name)
                self.tools_used.append(name)
            result = await toolbox.run(name, call["function"]["arguments"])
            exchange.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        # Added whole: servers refuse a history in which a call has no result.
        self.messages += exchange

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._lookup.task.cancel()
        self._fault = None if task.cancelled() else task.exception()
        outcome = Outcome.CANCELLED if task.cancelled() else Outcome.FAILED if self._fault else Outcome.ANSWERED
        self.marks.finish(outcome)
        if self._released.is_set():
            self._record()
        self._pieces.put_nowait(None)

    def _record(self) -> None:
        found, ask, output = self.retrieval, self._ask, self.output
        self.prep = Prep(
            lane=ask.lane,
            marks=self.marks.seconds(),
            reranker=found.reranker if found else None,
            fallback_reason=(found.fallback_reason or None) if found else None,
            retrieval_s=self._lookup.took_s,
            early_retrieval=None if self._early is None else "used" if self._early is self._lookup else "discarded",
            facts=len(found.facts) if found else 0,
            memories=len(found.memories) if found else 0,
            speaker=ask.speaker,
        )
        self.provider = Provider(
            model=self._responder.model,
            outcome=Outcome(self.marks.detail),
            first_token_s=output.first_token_s,
            cached_share=output.cached_share,
            input_tokens=output.input_tokens or None,
            output_tokens=output.output_tokens or None,
            thinking_chars=self.marks.chars[Stage.THINKING],
            writing_chars=self.marks.chars[Stage.WRITING],
            tools=tuple(self.tools_used),
            unsupported=(*self.unsupported, *self._omitted),
            truncated=output.truncated,
            declined=self.declined,
        )
        facts = list(found.facts) if found else []
        exchange = Exchange(ask.text, self.reply, self.messages, list(ask.photos), str(self._fault or ""), facts)
        record_turn(self._responder.scope, self.request_id, self.prep, self.provider, exchange)
