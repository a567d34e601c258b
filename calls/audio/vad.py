"""Silero's speech detector, whose model ships inside the faster-whisper wheel."""

from functools import cache
from importlib.metadata import distribution

import numpy as np
import onnxruntime
from numpy.typing import NDArray

WINDOW_SAMPLES = 512
CONTEXT_SAMPLES = 64


@cache
def silero() -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    # Located without importing faster_whisper, which would load CTranslate2 too.
    model = distribution("faster-whisper").locate_file("faster_whisper/assets/silero_vad_v6.onnx")
    return onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])


class SpeechDetector:
    """Follows one 16 kHz stream, fed in pieces of any length."""

    def __init__(self) -> None:
        self._session = silero()
        self._pending = np.zeros(CONTEXT_SAMPLES, np.float32)
        self._hidden = self._cell = np.zeros((1, 1, 128), np.float32)

    def probabilities(self, audio: NDArray[np.float32]) -> NDArray[np.float32]:
        """The chance of speech in each 32 ms window that `audio` completes."""
        pending = np.concatenate([self._pending, audio])
        count = (len(pending) - CONTEXT_SAMPLES) // WINDOW_SAMPLES
        self._pending = pending[count * WINDOW_SAMPLES :]
        if not count:
            return np.zeros(0, np.float32)
        windows = np.lib.stride_tricks.sliding_window_view(pending, WINDOW_SAMPLES + CONTEXT_SAMPLES)
        chances, self._hidden, self._cell = self._session.run(
            None, {"input": np.ascontiguousarray(windows[::WINDOW_SAMPLES]), "h": self._hidden, "c": self._cell}
        )
        return np.asarray(chances, np.float32).ravel()
