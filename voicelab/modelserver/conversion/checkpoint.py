import json
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Weights = NDArray[np.float32]


class Checkpoint:
    """A downloaded model: its settings, and its tensors by name."""

    def __init__(self, folder: Path) -> None:
        self.config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
        self._tensors: Any = safe_open(folder / "model.safetensors", "np")

    def __getitem__(self, name: str) -> Weights:
        return np.asarray(self._tensors.get_tensor(name), np.float32)

    def stacked(self, *names: str) -> Weights:
        return np.concatenate([self[name] for name in names])
