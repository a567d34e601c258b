import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rerank.retrieval.matrix import VectorMatrix

ids = st.sets(st.integers(0, 12), min_size=1, max_size=6).map(sorted)


@given(st.lists(st.tuples(st.booleans(), ids), max_size=12), st.integers(0, 8))
def test_any_run_of_changes_searches_like_a_plain_dictionary(changes, count):
    random = np.random.default_rng(0)
    matrix, reference = VectorMatrix(), {}
    for is_put, chunk_ids in changes:
        if is_put:
            vectors = random.standard_normal((len(chunk_ids), 5), dtype=np.float32)
            matrix.put(chunk_ids, vectors)
            reference |= zip(chunk_ids, vectors, strict=True)
        else:
            matrix.remove([chunk_id for chunk_id in chunk_ids if reference.pop(chunk_id, None) is not None])
    query = random.standard_normal(5, dtype=np.float32)

    closest = sorted(reference, key=lambda chunk_id: -reference[chunk_id] @ query)[:count]

    assert matrix.nearest(query, count).keys() == set(closest)
    assert matrix.ids() == reference.keys()
