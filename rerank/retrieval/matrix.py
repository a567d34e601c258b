from collections.abc import Iterable, Sequence

import numpy as np

from voicelab.inference.dialects.client import Vectors


class VectorMatrix:
    """Unit vectors by id, in one block of memory, searched exactly."""

    def __init__(self) -> None:
        self._ids: list[int] = []
        self._row_of: dict[int, int] = {}
        self._rows: Vectors = np.empty((0, 0), dtype=np.float32)

    def __len__(self) -> int:
        return len(self._ids)

    def ids(self) -> set[int]:
        return set(self._ids)

    def reserve(self, count: int, dimensions: int) -> None:
        if count > len(self._rows):
            # Pages that are never written cost nothing, so room to spare is free and copying is rare.
            grown = np.empty((2 * count, dimensions), dtype=np.float32)
            if self._ids:
                grown[: len(self)] = self._rows[: len(self)]
            self._rows = grown

    def put(self, ids: Sequence[int], vectors: Vectors) -> None:
        self.reserve(len(self) + len(ids), vectors.shape[1])
        for chunk_id in ids:
            if chunk_id not in self._row_of:
                self._row_of[chunk_id] = len(self._ids)
                self._ids.append(chunk_id)
        self._rows[[self._row_of[chunk_id] for chunk_id in ids]] = vectors

    def remove(self, ids: Iterable[int]) -> None:
        for chunk_id in ids:
            row = self._row_of.pop(chunk_id)
            last_id = self._ids.pop()
            if last_id != chunk_id:
                self._rows[row] = self._rows[len(self._ids)]
                self._ids[row], self._row_of[last_id] = last_id, row

    def nearest(self, query: Vectors, count: int) -> dict[int, float]:
        """The closest ids with their cosine similarity, in no order."""
        count = min(count, len(self))
        if count <= 0:
            return {}
        # Not a matrix product: BLAS would spread that over threads that then spin beside the audio clock.
        similarities = np.vecdot(self._rows[: len(self)], query)
        return {self._ids[row]: float(similarities[row]) for row in np.argpartition(similarities, -count)[-count:]}
