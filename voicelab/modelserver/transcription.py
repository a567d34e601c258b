"""Speech to text by Whisper, for the server and for commands that run without one."""

from collections.abc import Iterator, Sequence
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

# Whisper was trained on 30 s windows. The encoder's cost follows the window, and below 10 s the text repeats.
SHORTEST_WINDOW_S, FULL_WINDOW_S = 10, 30
SILENT_PEAK = 1e-3
DOUBTFUL_NO_SPEECH_PROB = 0.2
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
            clip = audio[start:end]
            if np.abs(clip).max(initial=0) < SILENT_PEAK:
                continue
            duration_s = len(clip) / SAMPLE_RATE
            encoded = self._encode(clip, min(max(SHORTEST_WINDOW_S, duration_s + 2), FULL_WINDOW_S))
            yield None
            spoken = language or self._whisper.detect_language(encoded)[0][0][0].strip("<|>")
            segment = self._decode(encoded, spoken, prompt, start / SAMPLE_RATE, end / SAMPLE_RATE)
            # Whisper invents words for noise. The speech detector is asked only when Whisper itself has doubts.
            if segment.text and (segment.no_speech_prob < DOUBTFUL_NO_SPEECH_PROB or _speech_in(clip)):
                language = spoken
                yield segment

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
        return self._whisper.encode(ctranslate2.StorageView.from_array(features))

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


def _speech_in(audio: Audio) -> list[tuple[int, int]]:
    options = VadOptions(max_speech_duration_s=FULL_WINDOW_S - 2, min_silence_duration_ms=300, speech_pad_ms=200)
    return [(span["start"], span["end"]) for span in get_speech_timestamps(audio, options)]


def _windows(audio: Audio) -> Iterator[tuple[int, int]]:
    """Stretches that each fit a window, cut in pauses."""
    longest = FULL_WINDOW_S * SAMPLE_RATE
    if len(audio) <= longest:
        yield 0, len(audio)
        return
    spans = _speech_in(audio)
    while spans:
        start = spans[0][0]
        taken = max(1, sum(end - start <= longest for _, end in spans))
        yield start, spans[taken - 1][1]
        spans = spans[taken:]
