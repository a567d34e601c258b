"""From the sound of the agent's turn to the sound of the caller's reply."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from calls.engines.base import CallFault
from calls.scenarios.listening.answering import AnswerChooser
from calls.scenarios.listening.persona import NO_CAPABLE_MODEL, PersonaChooser
from calls.scenarios.listening.replies import CallerReply, Chooser
from calls.scenarios.script import Script
from calls.scenarios.speaking import LONGEST_PAUSE_S, CallerVoice
from voicelab.audio.pcm import Audio, samples, silence
from voicelab.inference.servers import Endpoint, Endpoints
from voicelab.inference.speech import SpeechModels

# Hears a turn again when the usual transcriber leaves the caller in doubt. The two seldom make the same mistake.
SECOND_EAR = "whisper-base.en"
SURE_ENOUGH = 0.75
# It is the better model, so it wins a near tie.
SECOND_EAR_LEAD = 0.1
# Whisper loses a first word that has no silence before it.
LEAD_IN_S = 0.3
HINT_CHARS = 400

Thought = asyncio.Task[tuple[CallerReply, Audio]]


class Respondent:
    def __init__(self, script: Script, endpoints: Endpoints, chat: Endpoint | None = None) -> None:
        """With `chat`, a model pursues the script's goal."""
        self._script, self._endpoints, self._chat = script, endpoints, chat
        self.said: list[CallerReply] = []
        self.notice = ""
        self._spoken: dict[str, Audio] = {}
        self._thought: Thought | None = None
        self._opened: list[SpeechModels | Chooser] = []

    async def prepare(self, coloured: Callable[[Audio], Audio]) -> None:
        script = self._script
        if not (self._chat or script.answers):
            raise CallFault(NO_CAPABLE_MODEL)
        if self._chat:
            self.notice = f"{self._chat.model} spoke for the caller, who may say other words in another call."
        elif script.goal:
            self.notice = f"The caller kept to its answers. {NO_CAPABLE_MODEL}"
        self._coloured, self._speech = coloured, SpeechModels(self._endpoints)
        self._voice = CallerVoice(self._speech, script)
        self._chooser: Chooser = (
            PersonaChooser(script, self._chat) if self._chat else AnswerChooser(script, self._endpoints.embedding)
        )
        self._opened += [self._speech, self._chooser]
        for sentence in await self._chooser.prepare():
            await self._audio_of(sentence)
        for model in (None, SECOND_EAR) if self._spoken else ():
            # Fetches and loads it.
            await self._words_in(self._spoken[sentence], model)

    @property
    def is_thinking(self) -> bool:
        return self._thought is not None and not self._thought.done()

    def think(self, heard: Audio) -> Thought:
        self.stop_thinking()
        self._thought = asyncio.create_task(self._respond(heard))
        return self._thought

    def stop_thinking(self) -> None:
        if self._thought and not self._thought.cancel() and not self._thought.cancelled():
            # Read, or asyncio would log the fault of a thought that nobody needed.
            self._thought.exception()
        self._thought = None

    async def aclose(self) -> None:
        self.stop_thinking()
        for opened in self._opened:
            await opened.aclose()

    async def _respond(self, heard: Audio) -> tuple[CallerReply, Audio]:
        reply = await self._reply_to(heard)
        if reply.sureness < SURE_ENOUGH:
            second = await self._reply_to(heard, SECOND_EAR)
            reply = second if second.sureness + SECOND_EAR_LEAD > reply.sureness else reply
        pieces = [silence(0)]
        for sentence in reply.sentences:
            pieces += [await self._audio_of(sentence), silence(samples(LONGEST_PAUSE_S))]
        return reply, np.concatenate(pieces[:-1] or pieces)

    async def _reply_to(self, heard: Audio, model: str | None = None) -> CallerReply:
        words = await self._words_in(heard, model) if len(heard) else ""
        return replace(await self._chooser.reply(words, self.said), heard=words)

    async def _words_in(self, heard: Audio, model: str | None) -> str:
        # The topics and never the answers, which would make a wrong read-back sound right.
        topics = ", ".join(answer.topic.partition("|")[0].strip() for answer in self._script.answers)
        hint = f"Questions about: {topics[:HINT_CHARS]}. How can I help? Who is it for?" if topics else ""
        return (await self._speech.transcribe(np.pad(heard, (samples(LEAD_IN_S), 0)), "en", model, hint)).text

    async def _audio_of(self, sentence: str) -> Audio:
        if sentence not in self._spoken:
            self._spoken[sentence] = await asyncio.to_thread(self._coloured, await self._voice.say(sentence))
        return self._spoken[sentence]
