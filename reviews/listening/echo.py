"""Remove one side's echo from the other's track.

The delay comes from the two loudness curves, which match even when a codec has spoiled the waveform. A least-squares
filter then subtracts what is linear, and whatever is left becomes a floor that the listener's own sounds must top.
"""

from dataclasses import dataclass

import numpy as np

from reviews.listening.frames import (
    Flags,
    decibels,
    even_parts,
    frames,
    moving_max,
    moving_mean,
    quantile,
    ratio,
    spectra,
    waveforms,
    windows,
)
from reviews.listening.levels import frame_power
from reviews.listening.track import FRAME_S, FULL_SCALE, Floats, Track

# The path is learnt afresh this often, since people move.
_BLOCK_FRAMES = frames(60)
_LONGEST_DELAY_FRAMES = frames(1)
_MIN_LOUD_FRAMES = frames(0.5)
_MIN_MATCH = 0.25
# What is left of an echo varies about its usual share by this much.
_MARGIN_DB = 10
# How far a room's ringing has fallen, in decibels, up to so many seconds after a sound.
_ROOM_DECAY = ((0.06, 0), (0.15, -10), (0.3, -22))
_SEGMENT_S = 0.512
# The filter starts this long before the estimated delay, and lasts this long.
_EARLY_S, _FILTER_S = 0.032, 0.192


@dataclass(frozen=True)
class Echo:
    start_s: float
    end_s: float
    delay_s: float
    # Against the source, before and after the subtraction.
    level_db: float
    left_db: float


def remove_echo(track: Track, power: Floats, source: Track, source_power: Floats) -> tuple[list[Echo], Floats]:
    """Clean `track` and its `power` in place. Returns the echoes found, and the most power they can have left."""
    echoes, left = [], np.zeros(len(power), np.float32)
    loud_from = max(quantile(source_power, 0.99) * ratio(-15), quantile(source_power, 0.1) * ratio(10))
    for start, stop in even_parts(0, len(power), _BLOCK_FRAMES):
        block = slice(start, stop)
        if (source_power[block] > loud_from).sum() < _MIN_LOUD_FRAMES:
            continue
        delay = _delay_frames(power[block], np.maximum(source_power[block], loud_from * ratio(-15)))
        if delay is None:
            continue
        arriving = np.pad(source_power[max(start - delay, 0) : stop - delay], (max(delay - start, 0), 0))
        loud = arriving > loud_from
        level = quantile(power[block][loud] / arriving[loud], 0.5) if loud.any() else 1
        # The louder copy is the original.
        if level > ratio(-2):
            continue
        _subtract(track, source, start, stop, delay)
        power[block] = frame_power(track, start, stop)
        ringing = _with_reverberation(arriving)
        residue = _residue(power[block], ringing, loud)
        left[block] = ringing * residue * ratio(_MARGIN_DB)
        echoes.append(Echo(start * FRAME_S, stop * FRAME_S, delay * FRAME_S, decibels(level), decibels(residue)))
    return echoes, left


def _delay_frames(power: Floats, source_power: Floats) -> int | None:
    """The lag at which the syllables of the source show in `power`, if there is one."""

    def syllables(series: Floats) -> Floats:
        level = np.log(series)
        return np.clip(level - moving_mean(level, 10), -1, 1)

    heard, sent = syllables(power), syllables(source_power)
    match = np.correlate(np.pad(heard, (0, _LONGEST_DELAY_FRAMES)), sent)
    delay = int(np.argmax(match[: len(sent) // 2]))
    # Speech changes over about five frames, so that many make one independent observation.
    active = np.abs(sent[: len(sent) - delay]) > 0.01
    spread = np.sqrt(np.sum(heard[delay:][active] ** 2) * np.sum(sent**2))
    needed = max(_MIN_MATCH, 4 * np.sqrt(5 / max(active.sum(), 1)))
    return delay if match[delay] > min(needed, 0.7) * spread > 0 else None


def _subtract(track: Track, source: Track, start: int, stop: int, delay: int) -> None:
    size, taps = round(_SEGMENT_S * track.rate), round(_FILTER_S * track.rate)
    first, last = start * track.frame_samples, stop * track.frame_samples
    lag = delay * track.frame_samples
    heard = track.read(first, max(last, first + size))
    path = _echo_path(heard, source.read(first - lag, first - lag + len(heard)), size)
    early = round(_EARLY_S * track.rate)
    response = np.roll(path, early)[:taps]
    echo = _filtered(source.read(first - lag + early - taps + 1, last - lag + early), response)
    cleaned = (heard[: last - first] - echo) * FULL_SCALE
    track.samples[first:last] = np.clip(np.rint(cleaned), -FULL_SCALE, FULL_SCALE - 1)


def _echo_path(heard: Floats, sent: Floats, size: int) -> Floats:
    """The impulse response from `sent` to `heard`, by least squares that discounts segments where both sides talk."""
    sent_rows, heard_rows = windows(sent, size, size // 2), windows(heard, size, size // 2)
    energy = np.einsum("ij,ij->i", sent_rows, sent_rows)
    active = energy >= energy.max() * ratio(-20)
    sent_spectra, heard_spectra = spectra(sent_rows[active]), spectra(heard_rows[active])
    sent_power, cross = np.abs(sent_spectra) ** 2, heard_spectra * sent_spectra.conj()
    error = heard_spectra
    for _ in range(3):
        weights = 1 / ((np.abs(error) ** 2).sum(axis=1) + 1e-9)
        spread = np.einsum("i,ij->j", weights, sent_power)
        gains = np.einsum("i,ij->j", weights, cross) / (spread + spread.mean() * 1e-5 + 1e-15)
        error = heard_spectra - gains * sent_spectra
    return np.asarray(np.fft.irfft(gains), np.float32)


def _filtered(audio: Floats, response: Floats) -> Floats:
    """The fully overlapped part of their convolution, by overlap-save."""
    size = 1 << (4 * len(response)).bit_length()
    hop, count = size - len(response) + 1, len(audio) - len(response) + 1
    rows = np.lib.stride_tricks.sliding_window_view(np.pad(audio, (0, hop)), size)[::hop]
    pieces = waveforms(spectra(rows) * spectra(response * np.float32(np.sqrt(size)), size))
    return np.asarray(pieces[:, len(response) - 1 :].ravel()[:count], np.float32)


def _with_reverberation(arriving: Floats) -> Floats:
    """The most of the source that can be sounding in each frame, if a room rings on for a third of a second."""
    tails = [moving_max(arriving, frames(after_s), 2) * ratio(fallen_db) for after_s, fallen_db in _ROOM_DECAY]
    return np.asarray(np.max(tails, axis=0), np.float32)


def _residue(power: Floats, ringing: Floats, loud: Flags) -> float:
    """The share of the source's power that survives the subtraction, over and above the background."""
    background = quantile(power, 0.3)
    return max(quantile((power[loud] - background) / ringing[loud], 0.6), ratio(-70))
