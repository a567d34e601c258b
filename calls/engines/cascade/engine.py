"""Runs the conversation. At most one attempt is being prepared, and at most one reply holds the floor."""

import asyncio
from copy import copy
from functools import partial
from typing import Literal, Self

from calls.assistant.assistant import Assistant
from calls.backchannels import spoken_words
from calls.engines.base import Engine, Link
from calls.engines.cascade.anticipation import anticipate
from calls.engines.cascade.asides import needs_an_answer, only_listens, stops_the_agent
from calls.engines.cascade.attempt import Attempt
from calls.engines.cascade.endings import Ending, judge_ending
from calls.engines.cascade.floor import Floor
from calls.engines.cascade.history import CallHistory
from calls.engines.cascade.languages import Languages
from calls.engines.cascade.reply import SpokenReply
from calls.engines.cascade.settings import CascadeSettings
from calls.engines.cascade.speculation import Speculation
from calls.engines.keypad import Keypad
from calls.engines.listener import TurnListener
from calls.engines.turn_taking import Decision, Move
from calls.models import Call
from calls.record.events import CallerSaid, Notice, PauseHeld, ReplyKind, ReplyTimed, ToolCalled, Usage, WordsDiscarded
from calls.record.snapshot import Snapshot
from voicelab.audio.pcm import FRAME_SAMPLES, Audio, silence
from voicelab.inference.chunks import Message
from voicelab.inference.faults import ModelFault
from voicelab.inference.servers import endpoints_for

# Words already transcribed from a clip this long are kept, so that a monologue is not transcribed again at every pause.
SETTLED_CLIP_S = 6.0
COUNT_WORDS_EVERY_S = 0.2
# Before answering what was said under its own voice, so that the two replies do not run together.
BETWEEN_REPLIES_S = 0.6
GO_ON = "Go on."


class CascadeEngine(Engine):
    def __init__(self, assistant: Assistant, snapshot: Snapshot, *, guesses_are_free: bool = False) -> None:
        """With `guesses_are_free`, the models are also asked mid-sentence, which a paid server would charge for."""
        self._assistant = assistant
        settings = self._settings = CascadeSettings.of(snapshot)
        self._listener = TurnListener(
            settings.turn_rules, denoises=settings.noise_cancellation, sensitivity=settings.interrupt_sensitivity
        )
        self._guesses_are_free = guesses_are_free
        self._speculation = Speculation(is_paid=assistant.endpoints.any_is_paid)
        self._languages = Languages(snapshot)
        self._history = CallHistory(hides_fragments=bool(snapshot.example_turns))
        self._attempt: Attempt | None = None
        self._floor: Floor | None = None
        self._floor_is_free = asyncio.Event()
        self._floor_is_free.set()
        # The caller's unanswered turn: words already known, and where the audio still to transcribe begins.
        self._turn_start_s: float | None = None
        self._settled_words = ""
        self._clip_start_s: float | None = None
        self._quiet_since_s = 0.0
        self._keypad = Keypad()
        # A reply that was stopped, until the caller's turn shows whether they meant to stop it.
        self._unfinished: SpokenReply | None = None
        # The caller stopped the reply as it began, so what they are saying belongs to their last turn.
        self._goes_on = False
        self._warming: asyncio.Task[None] | None = None
        self._anticipation: asyncio.Task[None] | None = None

    @classmethod
    def build(cls, call: Call, snapshot: Snapshot) -> Self:
        assistant = Assistant(call.workspace_id, snapshot, conversation_id=call.pk, contact_id=call.contact_id)
        servers = endpoints_for(call.workspace_id)
        guessed_at = (servers.transcription, servers.embedding, servers.rerank, servers.chat)
        return cls(assistant, snapshot, guesses_are_free=all(server.is_built_in for server in guessed_at))

    async def ring(self, link: Link) -> None:
        self._link = link
        self._assistant.meter_with(lambda counts: link.note(Usage.model_validate({"at_s": link.now_s, **counts})))
        if unspoken := self._languages.at_start():
            link.note(unspoken)
        greeting = self._settings.greeting.strip()
        if greeting:
            self._attempt = self._new_attempt(0, 0)
            await self._attempt.reply.compose(greeting)
        history = [{"role": "assistant", "content": greeting}] if greeting else []
        if link.caller_is_waiting:
            link.spawn(self._get_ready(history))
        else:
            await self._get_ready(history)

    async def _get_ready(self, history: list[Message]) -> None:
        if self._guesses_are_free:
            # The built-in server fetches and loads a transcriber on first use.
            await self._assistant.speech.transcribe(silence(FRAME_SAMPLES), self._languages.pinned)
        await self._assistant.warm(history)

    def answer(self) -> None:
        if self._attempt:
            self._attempt.close(0)

    def hear(self, audio: Audio) -> None:
        self._follow_playback()
        for decision in self._listener.hear(audio, self._link.played, voice_speaking=self._voice_is_speaking):
            self._act_on(decision)
        is_transcribing = self._attempt and self._attempt.task and self._attempt.text is None
        if not (self._listener.turns.in_turn or is_transcribing) and (keys := self._keypad.finished(self._link.now_s)):
            self._discard_attempt()
            attempt = self._attempt = self._new_attempt(self._link.now_s, self._link.now_s)
            attempt.close(self._link.now_s)
            attempt.task = self._link.spawn(self._answer_keys(attempt, keys))

    def press(self, digit: str) -> None:
        self._keypad.press(digit, self._link.now_s)
        if self._settings.interruptions_enabled:
            self._give_way()
            self._goes_on = False

    @property
    def is_idle(self) -> bool:
        return not (self._listener.turns.in_turn or self._attempt or self._floor)

    async def close(self) -> None:
        self._follow_playback()
        if self._floor:
            self._leave_floor(self._floor)
        if self._attempt:
            self._note_caller(self._attempt)
        await self._assistant.aclose()

    @property
    def _voice_is_speaking(self) -> bool:
        return self._floor is not None and not self._floor.reply.stopped

    @property
    def _agent_said(self) -> str:
        """As much of its latest reply as the caller has heard."""
        return self._floor.reply.heard_text if self._floor else self._history.agent_last_said

    def _act_on(self, decision: Decision) -> None:
        settings = self._settings
        match decision.move:
            case Move.BEGAN | Move.RESUMED:
                self._discard_attempt()
                self._turn_start_s = decision.at_s if self._turn_start_s is None else self._turn_start_s
                self._clip_start_s = decision.at_s if self._clip_start_s is None else self._clip_start_s
                if self._floor and self._voice_is_speaking:
                    self._floor.overlaps.caller_spoke(decision.at_s, self._quiet_since_s)
                    if self._floor.is_premature(decision.at_s):
                        self._listener.turns.expect_going_on()
                if self._guesses_are_free and settings.early_start:
                    self._anticipate(self._clip_start_s)
            case Move.PAUSED:
                if self._anticipation:
                    self._anticipation.cancel()
                self._quiet_since_s = decision.speech_end_s
                may_be_a_stop = self._voice_is_speaking and settings.turn_rules.may_stop_at_once
                if settings.early_start or settings.early_end_of_turn or may_be_a_stop:
                    self._start_attempt(decision)
            case Move.FINISHED:
                (self._attempt or self._start_attempt(decision)).close(self._link.now_s)
            case Move.INTERRUPTED if settings.interrupt_min_words:
                self._link.spawn(self._give_way_after_words(decision.turn_start_s))
            case Move.INTERRUPTED:
                self._give_way()

    def _anticipate(self, start_s: float) -> None:
        def clip() -> Audio:
            return self._listener.clip(start_s, self._link.now_s)

        guessing = anticipate(self._link, self._assistant, self._history.messages, clip, self._languages.pinned)
        self._anticipation = self._link.spawn(guessing)

    def _new_attempt(self, start_s: float, speech_end_s: float) -> Attempt:
        speak = partial(self._speak, self._languages.current)
        reply = SpokenReply(self._link, speak, by_clause=self._settings.clause_chunking)
        return Attempt(start_s, speech_end_s, self._voice_is_speaking, reply, copy(self._languages.follower))

    def _start_attempt(self, decision: Decision) -> Attempt:
        self._discard_attempt()
        start_s = decision.turn_start_s if self._turn_start_s is None else self._turn_start_s
        attempt = self._attempt = self._new_attempt(start_s, decision.speech_end_s)
        clip = self._listener.clip(start_s if self._clip_start_s is None else self._clip_start_s, decision.speech_end_s)
        attempt.task = self._link.spawn(self._answer_speech(attempt, clip))
        return attempt

    def _discard_attempt(self) -> None:
        """The caller has more to say, so what they said so far stays part of their turn."""
        attempt, self._attempt = self._attempt, None
        if attempt is None:
            return
        attempt.cancel()
        if attempt.text is None and attempt.reply.composed:
            self._unfinished = attempt.reply
        clip_s = attempt.speech_end_s - (attempt.start_s if self._clip_start_s is None else self._clip_start_s)
        if spoken_words(attempt.text or "") and (attempt.closed.is_set() or clip_s > SETTLED_CLIP_S):
            self._settled_words, self._clip_start_s = attempt.text or "", None

    async def _answer_speech(self, attempt: Attempt, clip: Audio) -> None:
        await self._speculation.allowed(self._link, lambda: attempt.under_voice or attempt.closed.is_set())
        transcript = await self._assistant.speech.transcribe(clip, self._languages.pinned)
        text = attempt.transcribed(f"{self._settled_words} {transcript.text}".strip(), transcript.language)
        if attempt.under_voice and self._settings.may_stop_for(text) and stops_the_agent(text, self._agent_said):
            self._give_way()
        if not attempt.under_voice:
            await self._floor_is_free.wait()
        if attempt.under_voice and only_listens(text):
            # By the end of the window the agent may have given way, or finished a question that this answers.
            await attempt.closed.wait()
            if not attempt.under_voice:
                await self._floor_is_free.wait()
        elif spoken_words(text) and not (self._unfinished and only_listens(text)):
            self._set_window(attempt, text, clip)
        is_aside = attempt.under_voice or self._unfinished is not None or not spoken_words(text)
        if not is_aside or needs_an_answer(text, self._agent_said, stopped_the_agent=self._unfinished is not None):
            await self._reply_to(attempt, text)
        elif self._unfinished:
            await self._pick_up(attempt, self._unfinished)
        else:
            await attempt.closed.wait()
        self._drop_if_silent(attempt)

    def _set_window(self, attempt: Attempt, text: str, clip: Audio) -> None:
        settings, turns = self._settings, self._listener.turns
        history, whole = self._as_one_turn(text)
        ending = judge_ending(whole, clip, history.agent_last_said, attempt.heard_language)
        if ending is Ending.QUESTION and settings.early_end_of_turn:
            turns.set_window(0)
        elif window_ms := round(ending.share_of_patience * settings.unfinished_silence_ms):
            self._link.note(PauseHeld(at_s=round(attempt.speech_end_s, 3), window_ms=window_ms, reason=ending))
            turns.set_window(max(window_ms, settings.end_silence_ms))
            if turns.in_turn:
                attempt.reopen()

    async def _pick_up(self, attempt: Attempt, unfinished: SpokenReply) -> None:
        """The agent gave way to nothing, so it goes on from where it stopped."""
        if unfinished.composed:
            await attempt.closed.wait()
            await attempt.reply.compose(unfinished.unheard_text)
        else:
            await self._reply_to(attempt, attempt.text if attempt.text and spoken_words(attempt.text) else GO_ON)

    async def _answer_keys(self, attempt: Attempt, keys: str) -> None:
        await self._reply_to(attempt, attempt.transcribed(f"{self._settled_words} {keys}".strip(), None))
        self._drop_if_silent(attempt)

    async def _reply_to(self, attempt: Attempt, text: str) -> None:
        if not self._settings.early_start:
            await attempt.closed.wait()
        await self._floor_is_free.wait()
        if attempt.under_voice:
            await self._link.sleep(BETWEEN_REPLIES_S)
        heard_language = attempt.heard_language
        attempt.language = attempt.follower.hear(heard_language, text) if heard_language else self._languages.current
        attempt.reply.speak = partial(self._speak, attempt.language)
        history, attempt.asked = self._as_one_turn(text)
        attempt.turn = self._assistant.begin(
            attempt.asked, history.messages, spoken=True, held=not attempt.closed.is_set(), language=attempt.language
        )
        await attempt.reply.compose(attempt.turn)
        await attempt.closed.wait()
        self._warm([*self._history_with(attempt), {"role": "assistant", "content": attempt.reply.spoken_text}])

    def _drop_if_silent(self, attempt: Attempt) -> None:
        if attempt is not self._attempt or attempt.reply.has_audio:
            return
        self._take_up(attempt)
        if turn := attempt.turn:
            self._history.tools_ran(turn.messages)
            for name in turn.tools_used:
                self._link.note(ToolCalled(at_s=self._link.now_s, name=name))
            if turn.hang_up:
                self._link.hang_up()
            else:
                self._link.note(Notice(at_s=self._link.now_s, text="The model's reply had nothing to speak."))

    def _history_with(self, attempt: Attempt) -> list[Message]:
        messages = self._history.messages
        if attempt is self._attempt:
            messages = [*self._as_one_turn("")[0].messages, {"role": "user", "content": attempt.asked}]
        return [*messages, *(attempt.turn.messages if attempt.turn else [])]

    def _as_one_turn(self, text: str) -> tuple[CallHistory, str]:
        """The conversation that `text` follows, and all the words of the turn that it ends."""
        history, earlier = self._history.before_last_turn() if self._goes_on else (self._history, "")
        return history, f"{earlier} {text}".strip()

    def _take_up(self, attempt: Attempt) -> None:
        """The caller's turn has had its answer, and can no longer grow."""
        self._note_caller(attempt)
        if attempt.turn:
            self._history, _ = self._as_one_turn("")
            self._history.caller_said(attempt.asked)
            if change := self._languages.move_to(attempt.language, attempt.follower, self._link.now_s):
                self._link.note(change)
        elif attempt.text is not None:
            self._note_discard(attempt, "backchannel" if spoken_words(attempt.text) else "no_words")
        self._attempt = self._turn_start_s = self._clip_start_s = None
        self._settled_words, self._unfinished, self._goes_on = "", None, False
        self._speculation.turn_answered()

    def _follow_playback(self) -> None:
        if self._floor and self._floor.reply.is_over:
            floor = self._floor
            self._leave_floor(floor)
            if floor.reply.stopped:
                self._unfinished = floor.reply
                self._warm(self._history.messages)
            elif floor.attempt.turn and floor.attempt.turn.hang_up:
                if self._attempt and self._attempt.text:
                    self._note_discard(self._attempt, "hung_up")
                self._link.hang_up()
        if (attempt := self._attempt) and (started_s := attempt.reply.started_s) is not None:
            self._take_up(attempt)
            self._floor = Floor(attempt, started_s)
            self._floor_is_free.clear()
            if attempt.turn:
                self._link.note(attempt.timing(attempt.turn, started_s))
            else:
                kind = ReplyKind.GREETING if attempt.text is None else ReplyKind.RESUMED
                self._link.note(ReplyTimed(at_s=round(started_s, 3), kind=kind))

    def _leave_floor(self, floor: Floor) -> None:
        for event in floor.account():
            self._link.note(event)
        self._history.tools_ran(floor.attempt.turn.messages if floor.attempt.turn else [])
        self._history.voice_said(floor.reply.heard_text, cut_off=floor.reply.stopped)
        self._floor = None
        self._floor_is_free.set()

    def _give_way(self) -> None:
        if self._floor and self._voice_is_speaking:
            self._floor.give_way(self._link.now_s)
            self._goes_on = self._floor.is_premature(self._floor.overlaps.starts_s[-1])
            if self._attempt:
                self._attempt.under_voice = False

    async def _give_way_after_words(self, start_s: float) -> None:
        floor = self._floor
        while floor is self._floor and self._voice_is_speaking:
            is_last_look = not self._listener.turns.in_turn
            clip = self._listener.clip(start_s, self._link.now_s)
            heard = await self._assistant.speech.transcribe(clip, self._languages.pinned)
            if floor is self._floor and len(spoken_words(heard.text)) >= self._settings.interrupt_min_words:
                self._give_way()
            if is_last_look:
                return
            await self._link.sleep(COUNT_WORDS_EVERY_S)

    def _warm(self, history: list[Message]) -> None:
        """Have the model read the conversation now, so that the next turn pays for its own words only."""
        if self._assistant.endpoints.chat.is_paid:
            return
        if self._warming:
            self._warming.cancel()
        self._warming = self._link.spawn(self._warm_quietly(history))

    async def _warm_quietly(self, history: list[Message]) -> None:
        try:
            await self._assistant.warm(history)
        except ModelFault as error:
            self._link.note(Notice(at_s=self._link.now_s, text=f"The next turn could not be prefilled. {error}"))

    async def _speak(self, language: str | None, text: str) -> Audio:
        voice = self._languages.voice_for(language)
        return await self._assistant.speech.speak(text, voice=voice, speed=self._settings.speed)

    def _note_discard(self, attempt: Attempt, reason: Literal["backchannel", "no_words", "hung_up"]) -> None:
        start_s, end_s = round(attempt.start_s, 3), round(attempt.speech_end_s, 3)
        self._link.note(WordsDiscarded(at_s=start_s, end_s=end_s, text=attempt.text or "", reason=reason))

    def _note_caller(self, attempt: Attempt) -> None:
        if attempt.text:
            start_s, end_s = round(attempt.start_s, 3), round(attempt.speech_end_s, 3)
            self._link.note(CallerSaid(at_s=start_s, end_s=end_s, text=attempt.text, language=attempt.heard_language))
