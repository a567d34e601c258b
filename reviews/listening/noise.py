"""Find sounds in a noisy stretch by how unlike that stretch's own noise they are.

The noise is modelled as a Gaussian over log band powers, with their covariances. Whatever it does often (swell, clack,
hiss) then counts for little, and a faint vowel, which lifts other bands together, stands out.
"""

from dataclasses import dataclass

import numpy as np

from reviews.listening.frames import (
    SILENCE,
    Flags,
    frames,
    moving_max,
    moving_mean,
    quantile,
    ratio,
    runs,
    spectra,
    windows,
)
from reviews.listening.track import NARROW_RATE, Floats, Track

_WINDOW_S = 0.032
# Bins of 31.25 Hz from 94 Hz up, in bands that widen as hearing's do.
_NARROW_BAND_EDGES = np.round(np.geomspace(20, 140, 17) - 17).astype(int)
_WIDE_BAND_EDGES = np.append(_NARROW_BAND_EDGES, [160, 240])
_MIN_QUIET_FRAMES = frames(2)
_REACH_FRAMES = frames(0.5)

# Evidence is counted in the noise's own spread: 0 is its median, and 1 is exceeded by 15% of it.
_EVEN_ODDS = 1.5
# Capped both ways, so that one clatter cannot pull an edge across a long gap, nor a lull cut a word short.
_MOST_AGAINST, _MOST_FOR = -1, 3
_SURE = 1.5
_SURE_FRAMES = 3
_LOUDNESS_HANDICAP = 2


@dataclass(frozen=True)
class Standouts:
    audible: Flags
    noise_power: float


def stand_out(track: Track, start: int, power: Floats, background: float, speaking: float) -> Standouts | None:
    """For the frames from `start` that `power` covers. None if too few of them are noise alone to learn it from."""
    quiet = _noise_alone(power, background, speaking)
    if quiet.sum() < _MIN_QUIET_FRAMES:
        return None
    noise_power = quantile(power[quiet], 0.5)
    bands = band_powers(track, start, len(power))
    strange = _evidence(_strangeness(np.log(bands), quiet), quiet)
    # A lull or a mute is unlike the noise too.
    strange[power < noise_power * ratio(-6)] = _MOST_AGAINST
    # Speech is not strange among other voices; there it shows by being much louder.
    loud = _evidence(np.log(bands.sum(axis=1)), quiet, _LOUDNESS_HANDICAP)

    sure = (moving_mean(np.maximum(strange, loud), 2) > _SURE) & (power > noise_power)
    audible = np.zeros(len(power), bool)
    for first, last in runs(sure):
        if last - first >= _SURE_FRAMES:
            audible[first - _reach(strange[:first][::-1]) : last + _reach(strange[last:])] = True
    return Standouts(audible, noise_power)


def _noise_alone(power: Floats, background: float, speaking: float) -> Flags:
    """Frames well away from anything loud enough to be speech, and not muted."""
    smooth = moving_mean(power, 5)
    loud = max(np.sqrt(background * speaking), background * ratio(6))
    return np.asarray((moving_max(smooth, frames(0.25), frames(0.15)) < loud) & (smooth > background * ratio(-10)))


def band_powers(track: Track, start: int, count: int) -> Floats:
    """One row a frame, summed with its two neighbours to steady the narrow bands."""
    hop, size = track.frame_samples, round(track.rate * _WINDOW_S)
    first = (start - 1) * hop + (hop - size) // 2
    bins = spectra(windows(track.read(first, first + (count + 1) * hop + size), size, hop))
    edges = _NARROW_BAND_EDGES if track.rate == NARROW_RATE else _WIDE_BAND_EDGES
    bands = np.add.reduceat(np.abs(bins[:, : edges[-1]]) ** 2, edges[:-1], axis=1)
    return np.asarray(bands[:-2] + bands[1:-1] + bands[2:] + SILENCE, np.float32)


def _strangeness(log_bands: Floats, quiet: Flags) -> Floats:
    """The log of each frame's squared Mahalanobis distance from the noise."""
    centred = log_bands - log_bands[quiet].mean(axis=0)
    noise = centred[quiet].astype(np.float64)
    # By einsum rather than BLAS, whose threads would fight the other recordings for the cores.
    covariance = np.einsum("ij,ik->jk", noise, noise) / len(noise) + 1e-3 * np.eye(log_bands.shape[1])
    whitening = np.linalg.inv(np.linalg.cholesky(covariance)).astype(np.float32)
    whitened = np.einsum("kj,ji->ki", whitening, np.ascontiguousarray(centred.T))
    return np.asarray(np.log(np.einsum("ki,ki->i", whitened, whitened) + 1e-3), np.float32)


def _evidence(measure: Floats, quiet: Flags, handicap: float = 0) -> Floats:
    usual, unusual = quantile(measure[quiet], 0.5), quantile(measure[quiet], 0.85)
    return np.clip((measure - usual) / max(unusual - usual, 1e-3) - _EVEN_ODDS - handicap, _MOST_AGAINST, _MOST_FOR)


def _reach(evidence: Floats) -> int:
    """How many of these frames most likely continue the sound: the point where their summed evidence peaks."""
    return int(np.argmax(np.append(0, np.cumsum(evidence[:_REACH_FRAMES]))))
