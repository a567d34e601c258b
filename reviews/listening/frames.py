"""Arithmetic on series with one value for each 10 ms frame."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from reviews.listening.track import FRAME_S, Floats

Flags = NDArray[np.bool_]
# First frame, and the one after the last.
Run = tuple[int, int]

# About the rounding noise of 16-bit audio. Added to every power, so that digital silence has a logarithm.
SILENCE = 1e-10


def frames(seconds: float) -> int:
    return round(seconds / FRAME_S)


def ratio(decibels: float) -> float:
    return float(10 ** (decibels / 10))


def decibels(power_ratio: float) -> float:
    return float(10 * np.log10(power_ratio))


def quantile(values: Floats, share: float) -> float:
    """Several times quicker than np.quantile on short series, as it does not interpolate."""
    rank = min(int(share * len(values)), len(values) - 1)
    return float(np.partition(values, rank)[rank])


def runs(flags: Flags, bridge: int = 0) -> list[Run]:
    """The stretches where `flags` holds, joined across gaps of up to `bridge` frames."""
    starts, stops = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).T
    parted = starts[1:] - stops[:-1] > bridge
    firsts, lasts = np.append(starts[:1], starts[1:][parted]), np.append(stops[:-1][parted], stops[-1:])
    return list(zip(firsts.tolist(), lasts.tolist(), strict=True))


def even_parts(start: int, stop: int, longest: int) -> list[Run]:
    count = -(-(stop - start) // longest)
    return list(pairwise(np.linspace(start, stop, count + 1).astype(int).tolist()))


def moving_mean(values: Floats, reach: int) -> Floats:
    """The mean of each value and its `reach` neighbours on either side."""
    kernel = np.full(2 * reach + 1, 1 / (2 * reach + 1), np.float32)
    return np.convolve(np.pad(values, reach, "edge"), kernel, "valid").astype(np.float32)


def moving_max(values: Floats, before: int, after: int) -> Floats:
    """Doubles the window at each step, so a wide one costs little more than a narrow one."""
    highest, covered, width = np.pad(values, (before, after), "edge"), 1, before + after + 1
    while covered < width:
        step = min(covered, width - covered)
        highest, covered = np.maximum(highest[:-step], highest[step:]), covered + step
    return highest


def windows(audio: Floats, size: int, hop: int) -> Floats:
    """Overlapping stretches of `audio`, one a row, under a Hann window."""
    return sliding_window_view(audio, size)[::hop] * np.hanning(size + 1)[:-1].astype(np.float32)


def spectra(rows: Floats, size: int | None = None) -> NDArray[np.complex64]:
    """Scaled "ortho" because NumPy otherwise works in double precision, seven times slower."""
    return np.asarray(np.fft.rfft(rows, size, norm="ortho"), np.complex64)


def waveforms(rows: NDArray[np.complex64] | Floats) -> Floats:
    return np.asarray(np.fft.irfft(rows, norm="ortho"), np.float32)
