"""Audio in memory: float32 mono at 16 kHz."""

import math

import numpy as np
from numpy.typing import NDArray

Audio = NDArray[np.float32]

RATE_HZ = 16_000
FRAME_S = 0.02
FRAME_SAMPLES = 320


def samples(duration_s: float) -> int:
    return round(duration_s * RATE_HZ)


def seconds(audio: Audio) -> float:
    return len(audio) / RATE_HZ


def silence(count: int) -> Audio:
    return np.zeros(count, np.float32)


def level_db(audio: Audio) -> float:
    """Mean power in decibels below full scale; digital silence reads -100."""
    return 10 * math.log10(float(audio @ audio) / max(len(audio), 1) + 1e-10)


def gain(db: float) -> float:
    return float(10 ** (db / 20))


def to_pcm16(audio: Audio) -> bytes:
    # np.clip takes several times as long on a frame.
    return np.maximum(np.minimum(np.rint(audio * 32768), 32767), -32768).astype("<i2").tobytes()


def from_pcm16(data: bytes) -> Audio:
    return np.frombuffer(data, "<i2").astype(np.float32) / np.float32(32768)
