import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from voicelab.modelserver.chat.prefix_cache import PrefixCache
from voicelab.modelserver.runtime import Ticket

MESSAGE = 0
INSTRUCTIONS = [MESSAGE, *[7] * 20]


def cache_of(budget_tokens):
    return PrefixCache((1, 1, 64, 1), 4 * budget_tokens, MESSAGE)


def fingerprints(tokens):
    """Like keys and values, each depends on every token up to its own."""
    return [hash(tuple(tokens[: end + 1])) % 2**20 for end in range(len(tokens))]


def read(cache, tokens, ticket=None):
    """Run a request to its end; gives how many tokens it found cached."""
    request = ticket or Ticket()
    slot = cache.slot_for(np.array(tokens, np.int32), request)
    cached = len(slot.tokens)
    assert slot.state.ravel()[:cached].tolist() == fingerprints(tokens)[:cached]
    slot.state.ravel()[cached : len(tokens)] = fingerprints(tokens)[cached:]
    slot.extend(np.array(tokens[cached:], np.int32))
    request.finished = ticket is None
    return cached


def test_a_reworded_turn_reuses_its_slot():
    cache = cache_of(100)
    read(cache, [*INSTRUCTIONS, MESSAGE, 1, MESSAGE, 2])

    assert read(cache, [*INSTRUCTIONS, MESSAGE, 3, MESSAGE]) == 22
    assert len(cache.slots) == 1


def test_a_new_call_copies_the_instructions_and_leaves_the_old_call_its_history():
    cache = cache_of(100)
    history = [*INSTRUCTIONS, *[MESSAGE, 1] * 4]
    read(cache, history)

    assert read(cache, [*INSTRUCTIONS, MESSAGE, 2]) == 22
    assert read(cache, [*history, MESSAGE]) == len(history)


def test_a_reply_carries_on_from_an_unfinished_prefill():
    cache = cache_of(100)
    read(cache, INSTRUCTIONS[:10], Ticket())

    assert read(cache, INSTRUCTIONS) == 10
    assert len(cache.slots) == 1


def test_a_reply_in_progress_is_neither_cut_nor_evicted():
    cache, ticket = cache_of(10), Ticket()
    reply = [*INSTRUCTIONS, 1, 2]
    read(cache, reply, ticket)

    read(cache, [*INSTRUCTIONS, 3])

    assert read(cache, [*reply, 4], ticket) == len(reply)


def test_the_least_recently_used_conversation_makes_room():
    cache = cache_of(50)
    for token in (1, 2, 1, 3):
        read(cache, [token] * 20)

    assert read(cache, [1] * 20) == 19
    assert read(cache, [2] * 20) == 0


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=12), max_size=30))
def test_cached_state_always_belongs_to_the_prompt_and_fits_the_budget(prompts):
    cache = cache_of(30)
    for prompt in prompts:
        assert read(cache, prompt) < len(prompt)
        assert sum(slot.written for slot in cache.slots) <= 30
