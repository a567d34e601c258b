"""Speech by Piper. piper-tts is GPL-3.0, and only the model server's process imports it."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from piper import PiperConfig, PiperVoice

from voicelab.audio.pcm import Audio
from voicelab.modelserver.runtime import Steps, Ticket, open_session

# Memory and the length of a step grow with the sentence, so a longer one is spoken in parts.
MAX_PHONEMES = 200
CLAUSE_PHONEMES = 80
SENTENCE_PAUSE_S = 0.2
PEAK = 0.9
AUDIBLE_SHARE_OF_PEAK = 0.015
LEAD_S, TAIL_S = 0.01, 0.04


class Synthesiser:
    def __init__(self, model: Path) -> None:
        config = PiperConfig.from_dict(json.loads(Path(f"{model}.json").read_bytes()))
        self._voice = PiperVoice(session=open_session(model), config=config)
        self.sample_rate: int = config.sample_rate

    def speak(self, text: str, speed: float, ticket: Ticket) -> Steps[Audio]:
        """Pieces of audio to be joined; none if the text has nothing to pronounce."""
        for index, phonemes in enumerate(self._sentences(text, round(MAX_PHONEMES * min(speed, 1)))):
            audio = yield from ticket.persist(partial(self._synthesise, phonemes, speed))
            pause = round(SENTENCE_PAUSE_S / speed * self.sample_rate) if index else 0
            yield np.pad(self._trimmed(audio), (pause, 0))

    def _sentences(self, text: str, max_phonemes: int) -> Iterator[list[str]]:
        # Piper reads [[...]] as phonemes, and eSpeak stops at a NUL.
        plain = text.translate({ord("["): "(", ord("]"): ")", 0: " "})
        for phonemes in self._voice.phonemize(plain):
            while any(phoneme.isalpha() for phoneme in phonemes):
                cut = _cut_point(phonemes, max_phonemes)
                yield phonemes[:cut]
                phonemes = phonemes[cut:]

    def _synthesise(self, phonemes: list[str], speed: float, options: onnxruntime.RunOptions) -> Audio:
        # Piper's own call cannot be interrupted, as it takes no run options.
        config = self._voice.config
        # Piper would log each phoneme that it does not know, and with it a trace of the words.
        ids = self._voice.phonemes_to_ids([phoneme for phoneme in phonemes if phoneme in config.phoneme_id_map])
        inputs = {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            # No noise in the sound or the rhythm: two test calls should differ only by their settings.
            "scales": np.array([0, config.length_scale / speed, 0], np.float32),
        }
        if len(phonemes) / speed > CLAUSE_PHONEMES:
            # Each voice would otherwise keep the hundreds of megabytes that its longest sentence needed.
            options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        return np.ravel(self._voice.session.run(None, inputs, options)[0])

    def _trimmed(self, audio: Audio) -> Audio:
        audio = audio * np.float32(PEAK / max(np.abs(audio).max(), 1e-3))
        audible = np.flatnonzero(np.abs(audio) > PEAK * AUDIBLE_SHARE_OF_PEAK)
        if not audible.size:
            return audio[:0]
        start = max(0, audible[0] - round(LEAD_S * self.sample_rate))
        return audio[start : audible[-1] + round(TAIL_S * self.sample_rate)]


def _cut_point(phonemes: list[str], limit: int) -> int:
    if len(phonemes) <= limit:
        return len(phonemes)
    for mark in (",", " "):
        for index in range(limit - 1, limit // 2, -1):
            if phonemes[index] == mark:
                return index + 1
    return limit
