"""The scripted caller. It knows the agent only by its sound, as a person would, and has no clock but the frames."""

from collections.abc import Iterator, Sequence

import numpy as np

from calls.record.events import Event, KeyPressed, StepPlayed
from calls.scenarios.script import Action, ScriptStep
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
QUIET = silence(FRAME_SAMPLES)


class ScriptedCaller:
    def __init__(self, steps: Sequence[ScriptStep], utterances: Sequence[Audio]) -> None:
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
                self._reply_start_s, self._patient_until_s = None, self._now_s + REPLY_PATIENCE_S
        yield from self._until_reply_ends()

    def _report(self, index: int, step: ScriptStep, utterance: Audio, missed: bool) -> None:
        self.events.append(
            StepPlayed(
                at_s=round(self._now_s, 3),
                end_s=round(self._now_s + seconds(utterance), 3),
                step=index,
                action=step.action.value,
                text=step.text,
                exercised=not missed,
                expected_words=step.expected_words,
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
        yield from np.pad(utterance, (0, -len(utterance) % FRAME_SAMPLES)).reshape(-1, FRAME_SAMPLES)
