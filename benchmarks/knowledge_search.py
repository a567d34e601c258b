"""Time candidate search over many chunks: from a query's vector to the texts of its 20 nearest.

    uv run python benchmarks/knowledge_search.py [--chunks 100000] [--dimensions 384]

The search is exact, so its time does not depend on what the vectors hold, and they are random.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial

import django
import numpy as np

SEARCHES = 200
CANDIDATES = 20
WRITE_BATCH = 2000


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def report(name: str, times_ms: list[float]) -> None:
    median, p95 = statistics.median(times_ms), np.percentile(times_ms, 95)
    print(f"{name:44} median {median:6.1f} ms   p95 {p95:6.1f} ms")


def measure(chunks: int, dimensions: int) -> None:
    # Models can be imported only once Django is set up in the temporary home.
    from rerank.knowledge.space import next_revision, state_of
    from rerank.models import Fact
    from rerank.retrieval.index import indexes_for
    from voicelab.runtime.first_run import prepare_home

    workspace, _ = prepare_home()
    random = np.random.default_rng(0)

    def unit_vectors(count: int) -> np.ndarray:
        vectors = random.standard_normal((count, dimensions), dtype=np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def add(vectors: np.ndarray) -> list[Fact]:
        revision = next_revision(workspace.pk).revision
        return Fact.objects.bulk_create(
            Fact(workspace=workspace, text="A passage. " * 40, vector=vector.tobytes(), revision=revision)
            for vector in vectors
        )

    def search(query: np.ndarray) -> list[int]:
        state = state_of(workspace.pk)
        [index] = indexes_for(state, None)
        index.catch_up(state.revision)
        return [candidate.id for candidate in index.search(query, CANDIDATES)]

    for start in range(0, chunks, WRITE_BATCH):
        add(unit_vectors(min(WRITE_BATCH, chunks - start)))
    print(f"{chunks:,} chunks of {dimensions} dimensions")
    first_ms = milliseconds(partial(search, unit_vectors(1)[0]))
    print(f"{'First search in a process, loading them':44} {first_ms:13.0f} ms")
    report("Search", [milliseconds(partial(search, query)) for query in unit_vectors(SEARCHES)])

    after_adding, after_deleting = [], []
    for query in unit_vectors(SEARCHES // 4):
        [fact] = add(query[np.newaxis])
        after_adding.append(milliseconds(partial(search, query)))
        assert fact.pk in search(query)
        Fact.objects.filter(pk=fact.pk).delete()
        after_deleting.append(milliseconds(partial(search, query)))
        assert fact.pk not in search(query)
    report("Search just after a fact was added", after_adding)
    report("Search just after its best match was deleted", after_deleting)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--chunks", type=int, default=100_000)
    parser.add_argument("--dimensions", type=int, default=384)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(VOICELAB_HOME=home, DJANGO_SETTINGS_MODULE="voicelab.settings")
        django.setup()
        measure(options.chunks, options.dimensions)


if __name__ == "__main__":
    main()
