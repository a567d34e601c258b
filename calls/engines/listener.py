"""The hearing of every engine that the Lab runs: cleans the caller's audio, keeps it, and decides whose turn it is.

Someone else's agent gets the audio as it comes, since how it copes with an echo is under test.
"""

from collections import deque

import numpy as np

from calls.audio.denoise import Denoiser
from calls.audio.ear import USUAL_SENSITIVITY, Ear
from calls.audio.echo import EchoCanceller
from calls.engines.turn_taking import Decision, TurnRules, TurnTaker
from voicelab.audio.pcm import Audio, samples, silence

REMEMBERED_S = 120
# Either side of the detected speech, for a soft first or last sound.
MARGIN_S = 0.2
# Long enough to recognise an echo by.
HELD_BACK_S = 0.25


class TurnListener:
    def __init__(self, rules: TurnRules, *, denoises: bool = False, sensitivity: float = USUAL_SENSITIVITY) -> None:
        """`sensitivity` is to speech over the agent's."""
        self.turns = TurnTaker(rules)
        self._ear = Ear()
        self._echo = EchoCanceller()
        self._denoiser = Denoiser() if denoises else None
        self._sensitivity_over_voice = sensitivity
        self._frames: deque[Audio] = deque([silence(0)])
        self._first_sample = self._end_sample = self._passed_on_sample = 0

    def hear(self, audio: Audio, played: Audio, *, voice_speaking: bool) -> list[Decision]:
        audio, correction = self._echo.clean(audio, played)
        if len(correction):
            self._replace_latest(correction)
        if self._denoiser:
            audio = self._denoiser.clean(audio)
        self._frames.append(audio)
        self._end_sample += len(audio)
        while self._end_sample - self._first_sample - len(self._frames[0]) > samples(REMEMBERED_S):
            self._first_sample += len(self._frames.popleft())
        stretches = self._ear.hear(audio, self._sensitivity_over_voice if voice_speaking else USUAL_SENSITIVITY)
        return [
            decision
            for stretch in stretches
            for decision in self.turns.hear(stretch.until_s, speaking=stretch.speaking, voice_speaking=voice_speaking)
        ]

    def _replace_latest(self, audio: Audio) -> None:
        kept = np.concatenate(self._frames)
        count = min(len(audio), len(kept))
        self._frames = deque([kept[: len(kept) - count], audio[len(audio) - count :]])

    def clip(self, start_s: float, end_s: float) -> Audio:
        from_sample, audio = self._frames_from(samples(start_s - MARGIN_S))
        return audio[: max(0, samples(end_s + MARGIN_S) - from_sample)]

    def pass_on(self) -> Audio:
        """The cleaned audio since last time, for a vendor. None of it can be taken back, so a possible echo waits."""
        start = self._passed_on_sample
        self._passed_on_sample = max(start, self._end_sample - samples(HELD_BACK_S) * self._echo.is_in_doubt)
        from_sample, audio = self._frames_from(start)
        return audio[start - from_sample : self._passed_on_sample - from_sample]

    def _frames_from(self, wanted_from: int) -> tuple[int, Audio]:
        from_sample, frames = self._end_sample, []
        for frame in reversed(self._frames):
            frames.append(frame)
            from_sample -= len(frame)
            if from_sample <= wanted_from:
                break
        return from_sample, np.concatenate(frames[::-1])
