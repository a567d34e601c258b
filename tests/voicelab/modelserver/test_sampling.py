from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voicelab.modelserver.chat.sampling import Sampler, Sampling, StopFilter

LOGITS = np.log(np.array([0.1, 0.6, 0.3], np.float32))


@pytest.mark.parametrize(
    ("settings", "shares"),
    [
        ({"temperature": 1}, [0.1, 0.6, 0.3]),
        ({"temperature": 0}, [0, 1, 0]),
        ({"temperature": 0.5}, [0.02, 0.78, 0.2]),
        ({"temperature": 1, "top_p": 0.8}, [0, 0.67, 0.33]),
        ({"temperature": 1, "top_k": 1}, [0, 1, 0]),
        ({"temperature": 0, "frequency_penalty": 2}, [0.33, 0.33, 0.33]),
    ],
)
def test_tokens_are_drawn_in_the_right_shares(settings, shares):
    sampler = Sampler(Sampling(seed=0, **settings))

    counts = Counter(sampler.choose(LOGITS) for _ in range(1000))

    assert [counts[token] / 1000 for token in range(3)] == pytest.approx(shares, abs=0.04)


@given(st.lists(st.text("ab", max_size=3)), st.text("ab", min_size=1, max_size=4))
def test_text_ends_at_the_stop_however_it_is_split(pieces, stop):
    stop_filter = StopFilter([stop])

    passed = "".join(stop_filter.feed(piece) for piece in pieces if not stop_filter.stopped)

    assert passed + stop_filter.held == "".join(pieces).partition(stop)[0]
