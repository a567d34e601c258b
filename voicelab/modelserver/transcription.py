"""Speech to text by Whisper, for the server and for commands that run without one.

Whisper was trained on 30 s windows, and nearly all its time goes on encoding their padding. A window cut to the clip
is several times quicker, but the decoder then misses the end of the audio and repeats itself. So a short window is
followed by the closing frames of a full one, which were encoded once when the model was converted.
"""

import re
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import ctranslate2
import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.transcribe import get_compression_ratio
from faster_whisper.vad import VadOptions, get_speech_timestamps
from tokenizers import Tokenizer

from voicelab.modelserver.audio import SAMPLE_RATE, Audio
from voicelab.modelserver.catalog import DEFAULT_MODELS
from voicelab.modelserver.errors import Refused
from voicelab.modelserver.runtime import THREADS, Steps
from voicelab.modelserver.store import ensure_model

SHORTEST_WINDOW_S, FULL_WINDOW_S = 6, 30
TRAILING_SILENCE_S = 1
REPEATED_PHRASE = re.compile(r"(\w.{7,}?)\W*\1")
SILENT_PEAK = 1e-3
DOUBTFUL_NO_SPEECH_PROB = 0.2
# Whisper's own rule for a window without speech.
NO_SPEECH_PROB, GUESSING_LOGPROB = 0.6, -1.0
MAX_PROMPT_TOKENS = 200


@dataclass(frozen=True)
class Segment:
    start_s: float
    end_s: float
    text: str
    language: str
    tokens: list[int]
    avg_logprob: float
    no_speech_prob: float

    @property
    def compression_ratio(self) -> float:
        return float(get_compression_ratio(self.text))


def text_of(segments: Sequence[Segment]) -> str:
    return " ".join(segment.text for segment in segments)


class Transcriber:
    """Takes float32 mono audio at 16 kHz. Downloads its one model on first use.

    By default all cores work on one clip, for the shortest wait. With `bulk`, each core takes clips of its own,
    which gets through many of them sooner.
    """

    def __init__(self, model: str = DEFAULT_MODELS["transcription"], *, bulk: bool = False) -> None:
        folder = ensure_model(model)
        self.name = model
        self._workers = THREADS if bulk else 1
        self._whisper = ctranslate2.models.Whisper(
            str(folder), compute_type="int8", inter_threads=self._workers, intra_threads=THREADS // self._workers
        )
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._spectrogram = FeatureExtractor()
        self._closing_frames = np.load(folder / "closing.npy")

    def transcribe(self, audio: Audio, language: str | None = None) -> str:
        return text_of([segment for segment in self.segments(audio, language) if segment])

    def transcribe_clips(self, clips: Sequence[Audio], language: str | None = None) -> list[str]:
        """The text of each clip; empty where there is no speech."""
        with ThreadPoolExecutor(self._workers) as workers:
            return list(workers.map(lambda clip: self.transcribe(clip, language), clips))

    def segments(self, audio: Audio, language: str | None = None, prompt: str = "") -> Steps[Segment]:
        """One segment for each window with speech in it. The language, if not given, is that of the first."""
        language = self._checked_language(language)
        for start, end in _windows(audio):
            segment = yield from self._hear(audio[start:end], start / SAMPLE_RATE, language, prompt)
            language = segment.language if segment else language
            yield segment

    def _hear(
        self, clip: Audio, start_s: float, language: str | None, prompt: str
    ) -> Generator[None, None, Segment | None]:
        if np.abs(clip).max(initial=0) < SILENT_PEAK:
            return None
        duration_s = len(clip) / SAMPLE_RATE
        short_s = min(max(SHORTEST_WINDOW_S, duration_s + TRAILING_SILENCE_S), FULL_WINDOW_S)
        for window_s in sorted({short_s, FULL_WINDOW_S}):
            encoded = self._encode(clip, window_s)
            yield None
            spoken = language or self._whisper.detect_language(encoded)[0][0][0].strip("<|>")
            segment = self._decode(encoded, spoken, prompt, start_s, start_s + duration_s)
            if _invented(segment, clip):
                return None
            # Only the full window can tell a speaker who repeats a phrase from a decoder that does.
            if not REPEATED_PHRASE.search(segment.text):
                break
            yield None
        return segment

    def _checked_language(self, language: str | None) -> str | None:
        code = (language or "").strip().lower().replace("_", "-").partition("-")[0]
        if not self._whisper.is_multilingual:
            if code not in ("", "en"):
                raise Refused(f"{self.name} hears English only. Use whisper-tiny or whisper-base.", param="language")
            return "en"
        if code and not (len(code) <= 3 and self._tokenizer.token_to_id(f"<|{code}|>")):
            raise Refused(f"{self.name} has no language {code!r}. Give an ISO 639-1 code.", param="language")
        return code or None

    def _encode(self, clip: Audio, window_s: float) -> ctranslate2.StorageView:
        padded = np.pad(clip, (0, round(window_s * SAMPLE_RATE) - len(clip)))
        features = np.ascontiguousarray(self._spectrogram(padded, padding=0)[None], np.float32)
        encoded = self._whisper.encode(ctranslate2.StorageView.from_array(features))
        if window_s == FULL_WINDOW_S:
            return encoded
        return ctranslate2.StorageView.from_array(np.concatenate([np.array(encoded), self._closing_frames], axis=1))

    def _decode(
        self, encoded: ctranslate2.StorageView, language: str, prompt: str, start_s: float, end_s: float
    ) -> Segment:
        opening = self._opening(language, prompt)
        # No one speaks faster than this; the cap ends a loop early. CTranslate2 generates half of `max_length`.
        most_tokens = 16 + round(12 * (end_s - start_s))
        (result,) = self._whisper.generate(
            encoded,
            [opening],
            beam_size=1,
            max_length=min(448, 2 * (len(opening) + most_tokens)),
            return_scores=True,
            return_no_speech_prob=True,
        )
        tokens = result.sequences_ids[0]
        text = self._tokenizer.decode(tokens).strip()
        return Segment(start_s, end_s, text, language, tokens, result.scores[0], result.no_speech_prob)

    def _opening(self, language: str, prompt: str) -> list[str]:
        task = [f"<|{language}|>", "<|transcribe|>"] if self._whisper.is_multilingual else []
        opening = ["<|startoftranscript|>", *task, "<|notimestamps|>"]
        if not prompt.strip():
            return opening
        words = self._tokenizer.encode(f" {prompt.strip().replace('<|', '')}", add_special_tokens=False).tokens
        return ["<|startofprev|>", *words[-MAX_PROMPT_TOKENS:], *opening]


def _invented(segment: Segment, clip: Audio) -> bool:
    """Whisper makes up words for noise. The speech detector is asked only when Whisper itself has doubts."""
    if not segment.text or (segment.no_speech_prob > NO_SPEECH_PROB and segment.avg_logprob < GUESSING_LOGPROB):
        return True
    return segment.no_speech_prob > DOUBTFUL_NO_SPEECH_PROB and not _speech_in(clip)


def _speech_in(audio: Audio) -> list[tuple[int, int]]:
    options = VadOptions(max_speech_duration_s=FULL_WINDOW_S - 2, min_silence_duration_ms=300, speech_pad_ms=200)
    return [(span["start"], span["end"]) for span in get_speech_timestamps(audio, options)]


def _windows(audio: Audio) -> Iterator[tuple[int, int]]:
    """Stretches that each fit a window, cut in pauses. One without speech is empty, so that no step is long."""
    longest = FULL_WINDOW_S * SAMPLE_RATE
    if len(audio) <= longest:
        yield 0, len(audio)
        return
    position = 0
    while position < len(audio):
        spans = _speech_in(audio[position : position + longest])
        # Speech that runs past the edge opens the next window instead.
        cut_off = spans and spans[-1][1] >= longest and spans[-1][0] > 0
        advance = spans.pop()[0] if cut_off else longest
        start, end = (spans[0][0], spans[-1][1]) if spans else (0, 0)
        yield position + start, position + end
        position += advance
