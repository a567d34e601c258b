"""This process's copy of the vectors of a workspace's facts, or of one contact's memories.

It holds no text. Texts are read from the database for each search, so what was deleted, by whatever route, is gone.
"""

import functools
import itertools
import threading
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from django.db.models import QuerySet

from rerank.models import Fact, KnowledgeState, Memory
from rerank.retrieval.matrix import VectorMatrix
from voicelab.inference.dialects.client import Vectors

# How many chunks that the task has not reached yet a turn embeds for itself, newest first.
FRESH_CHUNKS = 16
# Small enough that loading never holds the interpreter for an audio frame's length.
LOAD_BATCH = 500
# Found beyond those asked for, so that a few deletions do not cost a second search.
SPARE_CHUNKS = 8


@dataclass(frozen=True)
class Candidate:
    kind: Literal["fact", "memory"]
    id: int
    passage: str
    similarity: float
    # The passage without its title.
    text: str


class ChunkIndex:
    def __init__(self, chunks: QuerySet[Fact] | QuerySet[Memory]) -> None:
        self._chunks = chunks
        self._kind: Literal["fact", "memory"] = "fact" if chunks.model is Fact else "memory"
        self._lock = threading.Lock()
        self._matrix = VectorMatrix()
        self._revision = -1
        self._has_fresh = False
        # The revisions of the chunks whose vectors a turn made, and the database does not have yet.
        self._borrowed: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self._matrix)

    def catch_up(self, revision: int) -> list[Fact | Memory]:
        """Load the vectors written up to `revision`, and return the newest chunks that still lack one."""
        with self._lock:
            if revision <= self._revision and not self._has_fresh:
                return []
            # Until the queries below say otherwise, so that a try after a lost connection asks them again.
            self._has_fresh = True
            self._load(revision)
            # Later revisions count as lacking: their vectors were not loaded, and may be of a newer space.
            lacking: list[Fact | Memory] = [
                *self._chunks.filter(vector=None).order_by("-revision")[:FRESH_CHUNKS],
                *self._chunks.filter(revision__gt=self._revision).order_by("-revision")[:FRESH_CHUNKS],
            ]
            fresh = {chunk.pk: chunk for chunk in lacking if self._borrowed.get(chunk.pk) != chunk.revision}
            self._has_fresh = bool(fresh)
            return list(fresh.values())

    def borrow(self, chunks: Sequence[Fact | Memory], vectors: Vectors) -> None:
        with self._lock:
            self._matrix.put([chunk.pk for chunk in chunks], vectors)
            self._borrowed |= {chunk.pk: chunk.revision for chunk in chunks}

    def search(self, query: Vectors, count: int) -> list[Candidate]:
        """At least the `count` nearest, if there are that many, in no order."""
        with self._lock:
            while True:
                nearest = self._matrix.nearest(query, count + SPARE_CHUNKS)
                found: list[Fact | Memory] = list(self._chunks.filter(pk__in=nearest).defer("vector"))
                deleted = nearest.keys() - {chunk.pk for chunk in found}
                self._matrix.remove(deleted)
                if len(deleted) <= SPARE_CHUNKS:
                    return [
                        Candidate(self._kind, chunk.pk, chunk.passage, nearest[chunk.pk], chunk.text) for chunk in found
                    ]
                # A whole file may have gone, so every id is checked at once.
                self._matrix.remove(self._matrix.ids() - set(self._chunks.values_list("pk", flat=True)))

    def _load(self, revision: int) -> None:
        if revision <= self._revision:
            return
        changed = self._chunks.filter(revision__gt=self._revision, revision__lte=revision).exclude(vector=None)
        rows = changed.values_list("pk", "vector").iterator(chunk_size=LOAD_BATCH)
        while batch := list(itertools.islice(rows, LOAD_BATCH)):
            ids, blobs = zip(*batch, strict=True)
            self._matrix.put(ids, np.frombuffer(b"".join(blobs), dtype=np.float32).reshape(len(ids), -1))
            for chunk_id in self._borrowed.keys() & ids:
                del self._borrowed[chunk_id]
        self._revision = revision


class SpaceIndexes:
    def __init__(self, workspace_id: int, space: uuid.UUID) -> None:
        self.space = space
        self.facts = ChunkIndex(Fact.objects.filter(workspace_id=workspace_id))
        self.memories_of = functools.lru_cache(maxsize=256)(
            lambda contact_id: ChunkIndex(Memory.objects.filter(workspace_id=workspace_id, contact_id=contact_id))
        )


@functools.lru_cache(maxsize=32)
def _slot(workspace_id: int) -> list[SpaceIndexes]:
    """Holds at most one, so that the vectors of an old space are freed as soon as a new one is seen."""
    return []


def indexes_for(state: KnowledgeState, contact_id: int | None) -> list[ChunkIndex]:
    """All that a turn may search: the workspace's facts and, only if it has a contact, that contact's memories."""
    slot = _slot(state.pk)
    indexes = next((held for held in slot if held.space == state.space), None) or SpaceIndexes(state.pk, state.space)
    slot[:] = [indexes]
    return [indexes.facts] if contact_id is None else [indexes.facts, indexes.memories_of(contact_id)]
