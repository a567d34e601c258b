"""The cascade's hearing: cleans the caller's audio, keeps what may need transcribing, and decides whose turn it is."""

from collections import deque

import numpy as np

from calls.audio.denoise import Denoiser
from calls.audio.ear import USUAL_SENSITIVITY, Ear
from calls.audio.echo import EchoCanceller
from calls.engines.cascade.settings import CascadeSettings
from calls.engines.turn_taking import Decision, TurnTaker
from voicelab.audio.pcm import Audio, samples, silence

REMEMBERED_S = 120
# Either side of the detected speech, for a soft first or last sound.
MARGIN_S = 0.2


class TurnListener:
    def __init__(self, settings: CascadeSettings) -> None:
        self.turns = TurnTaker(settings.turn_rules)
        self._ear = Ear()
        self._echo = EchoCanceller()
        self._denoiser = Denoiser() if settings.noise_cancellation else None
        self._sensitivity_over_voice = settings.interrupt_sensitivity
        self._frames: deque[Audio] = deque([silence(0)])
        self._first_sample = self._end_sample = 0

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
        wanted_from, from_sample, frames = samples(start_s - MARGIN_S), self._end_sample, []
        for frame in reversed(self._frames):
            frames.append(frame)
            from_sample -= len(frame)
            if from_sample <= wanted_from:
                break
        return np.concatenate(frames[::-1])[: max(0, samples(end_s + MARGIN_S) - from_sample)]
