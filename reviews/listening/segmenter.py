"""pyannote's segmentation model: which of up to three voices sounds in each moment of a clip."""

from functools import cache
from threading import Lock

import numpy as np
import onnxruntime

from reviews.listening.track import FRAME_S, WIDE_RATE, Floats
from voicelab.modelserver.runtime import open_session
from voicelab.modelserver.store import ensure_segmenter

_HOP_SAMPLES, _FIELD_SAMPLES = 270, 991
# The model's classes, in its order: nobody, each voice alone, and each two together.
NOBODY, ALONE, TOGETHER = 0, slice(1, 4), slice(4, 7)

_loading = Lock()


def segment(clip: Floats) -> Floats:
    """The chance of each class, with a row for each 10 ms frame of a 16 kHz clip. Voices are numbered afresh."""
    with _loading:
        session = _session()
    (log_chances,) = session.run(None, {"input_values": clip[None, None]})[0]
    middles = (np.arange(round(len(clip) / WIDE_RATE / FRAME_S)) + 0.5) * FRAME_S * WIDE_RATE
    nearest = np.rint((middles - _FIELD_SAMPLES / 2) / _HOP_SAMPLES).astype(int).clip(0, len(log_chances) - 1)
    return np.asarray(np.exp(log_chances)[nearest], np.float32)


@cache
def _session() -> onnxruntime.InferenceSession:
    return open_session(ensure_segmenter(), threads=1)
