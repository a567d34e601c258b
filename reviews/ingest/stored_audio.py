"""A recording from outside is kept as one FLAC with the caller on the left, which is all that its readers assume."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from django.core.files import File

from reviews.listening import CallerChannel
from reviews.listening.pipeline import read_tracks

WRITE_SAMPLES = 1 << 20


@dataclass(frozen=True)
class Recording:
    file: "File[bytes]"
    path: Path
    duration_s: float
    # The fields of an `Intake` that say how it was made.
    origin: dict[str, Any]


@contextmanager
def as_recording(paths: Sequence[Path], caller_channel: CallerChannel) -> Iterator[Recording]:
    """It holds what a review hears, and browsers play it. Raises UnreadableAudio.

    Where the caller has yet to be found, the channels stay as they are until the review.
    """
    import soundfile  # Loads libsndfile.

    tracks = read_tracks(paths, "left")
    if len(paths) == 2:
        caller_channel = "left"
    is_padded = any(track.padded_s for track in tracks)
    origin = {
        "caller_channel": caller_channel,
        "is_swapped": caller_channel == "right" and len(tracks) == 2,
        "side_lengths_s": [round(track.duration_s - track.padded_s, 3) for track in tracks if is_padded],
        "damaged_s": tracks[0].damaged_s,
    }
    if origin["is_swapped"]:
        tracks.reverse()
    with tempfile.NamedTemporaryFile(prefix="voicelab-", suffix=".flac") as file:
        with soundfile.SoundFile(file, "w", tracks[0].rate, len(tracks), "PCM_16", format="FLAC") as flac:
            for start in range(0, len(tracks[0].samples), WRITE_SAMPLES):
                flac.write(np.stack([track.samples[start : start + WRITE_SAMPLES] for track in tracks], axis=1))
        duration_s = tracks[0].duration_s
        del tracks
        file.seek(0)
        yield Recording(File(file, "call.flac"), Path(file.name), duration_s, origin)


def audio_digest(paths: Sequence[Path]) -> bytes:
    digests = []
    for path in paths:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").digest())
    return b"".join(digests)
