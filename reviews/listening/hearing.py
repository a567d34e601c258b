"""Tracks to spans of speech."""

import numpy as np

from calls.audio.vad import SpeechDetector
from reviews.listening.heard import Heard, Span
from reviews.listening.track import FRAME_S, Track


def hear_tracks(caller: Track, voice: Track) -> Heard:
    return Heard(duration_s=caller.duration_s, caller_spans=speech_spans(caller), voice_spans=speech_spans(voice))


def speech_spans(track: Track) -> tuple[Span, ...]:
    size = track.frame_samples
    level = 10 * np.log10(track.read(0, len(track.samples) // size * size).reshape(-1, size).var(axis=1) + 1e-10)
    loud = level > max(np.percentile(level, 99) - 35, np.percentile(level, 15) + 6)
    spans: list[Span] = []
    for start, end in (np.flatnonzero(np.diff(loud, prepend=False, append=False)).reshape(-1, 2) * FRAME_S).tolist():
        if spans and start - spans[-1][1] < 0.09:
            start = spans.pop()[0]
        spans.append((round(start, 3), round(end, 3)))
    return tuple((a, b) for a, b in spans if SpeechDetector().probabilities(track.clip(a - 0.1, b + 0.1)).max() > 0.5)
