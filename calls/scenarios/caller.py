"""The scripted caller. It knows the agent only by its sound, as a person would, and has no clock but the frames."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence

import numpy as np

from calls.record.events import Event, KeyPressed, Notice, StepPlayed
from calls.scenarios.listening.replies import CallerReply, Move
from calls.scenarios.listening.respondent import Respondent
from calls.scenarios.script import USUAL_TURNS, Action, ScriptStep
from voicelab.audio.pcm import FRAME_S, FRAME_SAMPLES, Audio, level_db, seconds, silence

GREETING_PATIENCE_S = 3.0
REPLY_PATIENCE_S = 15.0
# A voice that never stops must not hold the script for ever.
LONGEST_REPLY_S = 90.0
VOICE_FINISHED_AFTER_S = 1.1
# Quiet that separates a new reply from one that ran on through the caller's words.
NEW_REPLY_AFTER_S = 0.35
AUDIBLE_DB = -50
# A cut-in lands on a syllable, so that it is plainly over the agent.
SYLLABLE_DB = -36
KEY_GAP_S = 0.2
# The reply is worked out while the caller waits to see whether the agent has finished.
THINK_AFTER_S = 0.4
# What one window of the transcriber takes. Of a longer turn, the caller hears the end.
LONGEST_HEARD_S = 28
QUIET = silence(FRAME_SAMPLES)


class ScriptedCaller:
    def __init__(
        self,
        steps: Sequence[ScriptStep],
        utterances: Sequence[Audio],
        respondent: Respondent | None = None,
        max_turns: int = USUAL_TURNS,
    ) -> None:
        self._respondent, self._max_turns = respondent, max_turns
        self._heard: deque[Audio] = deque(maxlen=round(LONGEST_HEARD_S / FRAME_S))
        self.events: list[Event] = []
        self._now_s = 0.0
        self._voice_db = -100.0
        self._voice_heard_s = -np.inf
        self._reply_start_s: float | None = None
        self._patient_until_s = GREETING_PATIENCE_S
        self._frames = self._perform(steps, utterances)

    def next_frame(self, voice: Audio) -> Audio | None:
        """What the caller says while `voice` plays; None once they have hung up."""
        frame = next(self._frames, None)
        self._voice_db = level_db(voice)
        if self._voice_db > AUDIBLE_DB:
            if self._reply_start_s is None and self._voice_quiet_s >= NEW_REPLY_AFTER_S:
                self._reply_start_s = self._now_s
            self._voice_heard_s = self._now_s + FRAME_S
        if self._respondent and self._voice_quiet_s < THINK_AFTER_S:
            self._heard.append(voice)
        self._now_s += FRAME_S
        return frame

    @property
    def _voice_quiet_s(self) -> float:
        return self._now_s - self._voice_heard_s

    def _perform(self, steps: Sequence[ScriptStep], utterances: Sequence[Audio]) -> Iterator[Audio]:
        for index, (step, utterance) in enumerate(zip(steps, utterances, strict=True)):
            over_voice = step.action in (Action.CUT_IN, Action.BACKCHANNEL)
            if over_voice:
                yield from self._until_moment_in_reply(step.after_ms / 1000)
            else:
                if step.action != Action.GO_ON:
                    yield from self._until_reply_ends()
                yield from self._pause(step.after_ms / 1000)
            missed = over_voice and self._voice_db <= SYLLABLE_DB
            self._report(index, step, utterance, missed)
            if step.action == Action.PRESS:
                yield from self._press(step.text)
            elif not (missed and step.action == Action.BACKCHANNEL):
                yield from self._speak(utterance)
            if step.action not in (Action.BACKCHANNEL, Action.STAY_SILENT):
                self._expect_reply()
        if self._respondent:
            yield from self._converse(self._respondent, len(steps))
        else:
            yield from self._until_reply_ends()

    def _expect_reply(self) -> None:
        self._reply_start_s, self._patient_until_s = None, self._now_s + REPLY_PATIENCE_S

    def _converse(self, respondent: Respondent, first_index: int) -> Iterator[Audio]:
        if respondent.notice:
            self.events.append(Notice(at_s=round(self._now_s, 3), text=respondent.notice))
        for turn in range(self._max_turns + 1):
            reply, utterance = yield from self._until_ready_to_answer(respondent)
            if reply.move is Move.HANG_UP:
                return
            if turn == self._max_turns:
                break
            respondent.said.append(reply)
            span = {"at_s": round(self._now_s, 3), "end_s": round(self._now_s + seconds(utterance), 3)}
            note = f"The caller heard: {reply.heard}" if reply.heard else "The caller heard nothing."
            played = {"step": first_index + turn, "action": "answer", "text": reply.text, "note": note}
            self.events.append(StepPlayed.model_validate(span | played))
            yield from self._speak(utterance)
            self._expect_reply()
        limit = f"The caller hung up at its limit of {self._max_turns} turns, before the agent had finished."
        self.events.append(Notice(at_s=round(self._now_s, 3), text=limit))

    def _until_ready_to_answer(self, respondent: Respondent) -> Generator[Audio, None, tuple[CallerReply, Audio]]:
        yield from self._until_reply_starts()
        limit_s, thought = self._now_s + LONGEST_REPLY_S, None
        while True:
            quiet_s = self._voice_quiet_s if self._now_s < limit_s else np.inf
            if quiet_s < THINK_AFTER_S:
                respondent.stop_thinking()
                thought = None
            elif thought is None:
                thought = respondent.think(np.concatenate([silence(0), *self._heard]))
            elif thought.done() and quiet_s >= max(VOICE_FINISHED_AFTER_S, thought.result()[0].patience_s):
                return thought.result()
            yield QUIET

    def _report(self, index: int, step: ScriptStep, utterance: Audio, missed: bool) -> None:
        self.events.append(
            StepPlayed(
                at_s=round(self._now_s, 3),
                end_s=round(self._now_s + seconds(utterance), 3),
                step=index,
                action=step.action.value,
                text=step.text,
                exercised=not missed,
                note="The agent was not speaking when this step was due." if missed else "",
            )
        )

    def _until_reply_starts(self) -> Iterator[Audio]:
        while self._reply_start_s is None and self._now_s < self._patient_until_s:
            yield QUIET

    def _until_reply_ends(self) -> Iterator[Audio]:
        yield from self._until_reply_starts()
        limit_s = self._now_s + LONGEST_REPLY_S
        while self._voice_quiet_s < VOICE_FINISHED_AFTER_S and self._now_s < limit_s:
            yield QUIET

    def _until_moment_in_reply(self, after_s: float) -> Iterator[Audio]:
        yield from self._until_reply_starts()
        while self._reply_start_s is not None and self._voice_quiet_s < VOICE_FINISHED_AFTER_S:
            if self._now_s >= self._reply_start_s + after_s and self._voice_db > SYLLABLE_DB:
                return
            yield QUIET

    def _pause(self, duration_s: float) -> Iterator[Audio]:
        for _ in range(round(duration_s / FRAME_S)):
            yield QUIET

    def _press(self, digits: str) -> Iterator[Audio]:
        for digit in digits:
            yield from self._pause(KEY_GAP_S)
            self.events.append(KeyPressed(at_s=round(self._now_s, 3), digit=digit))

    def _speak(self, utterance: Audio) -> Iterator[Audio]:
        self._heard.clear()
        yield from np.pad(utterance, (0, -len(utterance) % FRAME_SAMPLES)).reshape(-1, FRAME_SAMPLES)
