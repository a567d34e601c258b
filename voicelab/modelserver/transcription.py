"""Speech to text by Whisper, for the server and for commands that run without one.

Whisper was trained on 30 s windows, and nearly all its time goes on encoding their padding. A window cut to the clip
is several times quicker, but the decoder then misses the end of the audio and repeats itself. So a short window is
followed by the closing frames of a full one, which were encoded once when the model was converted.
"""

import re
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

import ctranslate2
import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.transcribe import get_compression_ratio
from faster_whisper.vad import VadOptions, get_speech_timestamps
from tokenizers import Tokenizer

from voicelab.audio.pcm import RATE_HZ, Audio
from voicelab.modelserver.catalog import DEFAULT_MODELS
from voicelab.modelserver.errors import RequestRefused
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
BATCH_CLIPS, BATCH_STRETCH = 12, 1.5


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

    def transcribe(self, audio: Audio, language: str | None = None, prompt: str = "") -> str:
        return text_of([segment for segment in self.segments(audio, language, prompt) if segment])

    def transcribe_clips(self, clips: Sequence[Audio], language: str | None = None) -> list[str]:
        """The text of each clip; empty where there is no speech.

        Writing a token takes hardly longer for several clips than for one, so those of like length go together.
        """
        language = self._checked_language(language)
        audible = [index for index, clip in enumerate(clips) if np.abs(clip).max(initial=0) >= SILENT_PEAK]
        batches = _batches(sorted(audible, key=lambda index: len(clips[index])), clips)
        texts = [""] * len(clips)
        with ThreadPoolExecutor(self._workers) as workers:
            heard = workers.map(lambda batch: self._hear_together([clips[index] for index in batch], language), batches)
            for index, text in zip(chain(*batches), chain(*heard), strict=True):
                texts[index] = text
        return texts

    def log_chances(self, clip: Audio, texts: Sequence[str], language: str | None = None) -> list[float]:
        """How likely the model, told nothing, is to write each of the texts for a clip that fits one window."""
        clip = clip[: FULL_WINDOW_S * RATE_HZ]
        encoded = self._encode([clip], _short_window_s(clip))
        *opening, _ = self._opening(self._checked_language(language) or self._languages_of(encoded)[0], "")
        start, frames = list(map(self._tokenizer.token_to_id, opening)), len(clip) // self._spectrogram.hop_length
        tokens = (self._tokenizer.encode(f" {text}", add_special_tokens=False).ids for text in texts)
        aligned = (self._whisper.align(encoded, start, [each], frames)[0] for each in tokens)
        return [float(np.log(np.maximum(each.text_token_probs, 1e-12)).sum()) for each in aligned]

    def _hear_together(self, clips: Sequence[Audio], language: str | None) -> list[str]:
        if len(clips) == 1:
            return [self.transcribe(clips[0], language)]
        segments = self._decode(self._encode(clips, _short_window_s(clips[-1])), clips, language)
        return [
            self.transcribe(clip, language)
            if REPEATED_PHRASE.search(segment.text)
            else ("" if _invented(segment, clip) else segment.text)
            for clip, segment in zip(clips, segments, strict=True)
        ]

    def segments(self, audio: Audio, language: str | None = None, prompt: str = "") -> Steps[Segment]:
        """One segment for each window with speech in it. The language, if not given, is that of the first."""
        language = self._checked_language(language)
        for start, end in _windows(audio):
            segment = yield from self._hear(audio[start:end], start / RATE_HZ, language, prompt)
            language = segment.language if segment else language
            yield segment

    def _hear(
        self, clip: Audio, start_s: float, language: str | None, prompt: str
    ) -> Generator[None, None, Segment | None]:
        if np.abs(clip).max(initial=0) < SILENT_PEAK:
            return None
        for window_s in sorted({_short_window_s(clip), FULL_WINDOW_S}):
            encoded = self._encode([clip], window_s)
            yield None
            (segment,) = self._decode(encoded, [clip], language, prompt, start_s)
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
                raise RequestRefused(
                    f"{self.name} hears English only. Use whisper-tiny or whisper-base.", param="language"
                )
            return "en"
        if code and not (len(code) <= 3 and self._tokenizer.token_to_id(f"<|{code}|>")):
            raise RequestRefused(f"{self.name} has no language {code!r}. Give an ISO 639-1 code.", param="language")
        return code or None

    def _encode(self, clips: Sequence[Audio], window_s: float) -> ctranslate2.StorageView:
        padded = (np.pad(clip, (0, round(window_s * RATE_HZ) - len(clip))) for clip in clips)
        features = np.array([self._spectrogram(audio, padding=0) for audio in padded], np.float32)
        encoded = self._whisper.encode(ctranslate2.StorageView.from_array(features))
        if window_s == FULL_WINDOW_S:
            return encoded
        closing = self._closing_frames.repeat(len(clips), axis=0)
        return ctranslate2.StorageView.from_array(np.concatenate([np.array(encoded), closing], axis=1))

    def _decode(
        self,
        encoded: ctranslate2.StorageView,
        clips: Sequence[Audio],
        language: str | None,
        prompt: str = "",
        start_s: float = 0.0,
    ) -> list[Segment]:
        languages = [language] * len(clips) if language else self._languages_of(encoded)
        openings = [self._opening(spoken, prompt) for spoken in languages]
        # No one speaks faster than this; the cap ends a loop early. CTranslate2 generates half of `max_length`.
        most_tokens = 16 + round(12 * max(map(len, clips)) / RATE_HZ)
        results = self._whisper.generate(
            encoded,
            openings,
            beam_size=1,
            max_length=min(448, 2 * (len(openings[0]) + most_tokens)),
            return_scores=True,
            return_no_speech_prob=True,
        )
        segments = []
        for clip, spoken, result in zip(clips, languages, results, strict=True):
            tokens, end_s = result.sequences_ids[0], start_s + len(clip) / RATE_HZ
            text = self._tokenizer.decode(tokens).strip()
            segments.append(Segment(start_s, end_s, text, spoken, tokens, result.scores[0], result.no_speech_prob))
        return segments

    def _languages_of(self, encoded: ctranslate2.StorageView) -> list[str]:
        return [ranked[0][0].strip("<|>") for ranked in self._whisper.detect_language(encoded)]

    def _opening(self, language: str, prompt: str) -> list[str]:
        task = [f"<|{language}|>", "<|transcribe|>"] if self._whisper.is_multilingual else []
        opening = ["<|startoftranscript|>", *task, "<|notimestamps|>"]
        if not prompt.strip():
            return opening
        words = self._tokenizer.encode(f" {prompt.strip().replace('<|', '')}", add_special_tokens=False).tokens
        return ["<|startofprev|>", *words[-MAX_PROMPT_TOKENS:], *opening]


def _short_window_s(clip: Audio) -> float:
    return min(max(SHORTEST_WINDOW_S, len(clip) / RATE_HZ + TRAILING_SILENCE_S), FULL_WINDOW_S)


def _batches(shortest_first: Sequence[int], clips: Sequence[Audio]) -> list[list[int]]:
    """Each clip of a batch is encoded at the length of the longest, so they may differ only so much."""
    batches: list[list[int]] = []
    for index in shortest_first:
        window_s = _short_window_s(clips[index])
        fits = batches and window_s < min(BATCH_STRETCH * _short_window_s(clips[batches[-1][0]]), FULL_WINDOW_S)
        if fits and len(batches[-1]) < BATCH_CLIPS:
            batches[-1].append(index)
        else:
            batches.append([index])
    return batches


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
    longest = FULL_WINDOW_S * RATE_HZ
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
