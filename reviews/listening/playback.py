"""What a page needs to draw and play a recording."""

from pathlib import Path

import numpy as np

from reviews.listening.pipeline import CallerChannel, Paths, read_tracks
from reviews.listening.track import FULL_SCALE

_BIT_RATE = 48_000
_PIECE_S = 10


def waveform_peaks(paths: Paths, *, caller_channel: CallerChannel = "left", count: int = 1200) -> list[list[float]]:
    """For each track, the caller's first, the peak (0 to 1) in each of up to `count` equal stretches."""
    peaks = []
    for track in read_tracks(paths, caller_channel):
        starts = np.unique(np.arange(count) * len(track.samples) // count)
        highest = np.maximum.reduceat(track.samples, starts) / FULL_SCALE
        lowest = np.minimum.reduceat(track.samples, starts) / FULL_SCALE
        peaks.append(np.maximum(highest, -lowest).round(3).tolist())
    return peaks


def write_playable_copy(paths: Paths, target: Path, *, caller_channel: CallerChannel = "left") -> None:
    """Write an MP3, which every browser plays, with the caller on the left. It takes 360 kB a minute."""
    import av

    tracks = read_tracks(paths, caller_channel)
    rate, layout = tracks[0].rate, "mono" if len(tracks) == 1 else "stereo"
    with target.open("wb") as file, av.open(file, "w", format="mp3") as container:
        stream = container.add_stream("mp3", rate=rate, layout=layout, bit_rate=_BIT_RATE)
        assert isinstance(stream, av.AudioStream)
        for start in range(0, len(tracks[0].samples), rate * _PIECE_S):
            piece = np.stack([track.samples[start : start + rate * _PIECE_S] for track in tracks])
            frame = av.AudioFrame.from_ndarray(piece, format="s16p", layout=layout)
            frame.rate, frame.pts = rate, start
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
