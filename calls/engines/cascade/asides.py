"""What to make of a sound that the caller began while the agent was speaking."""

import re

from calls.backchannels import is_backchannel, is_objection, spoken_words

# "Yes, that's right" says more than that the caller is listening.
FEWEST_WORDS_OF_A_STATEMENT = 3


def has_just_asked(heard: str) -> bool:
    """Whether the last whole sentence that the caller heard, or the one before, was a question."""
    return any(mark in "?？؟" for mark in re.findall(r"[.!?؟](?= |$)|[。！？]", heard)[-2:])


def only_listens(text: str) -> bool:
    return not spoken_words(text) or is_backchannel(text)


def stops_the_agent(text: str, heard: str) -> bool:
    """However briefly it was said. `heard` is the agent's reply so far."""
    return not only_listens(text) and (is_objection(text) or has_just_asked(heard))


def needs_an_answer(text: str, heard: str, *, stopped_the_agent: bool) -> bool:
    if not (words := spoken_words(text)):
        return False
    is_statement = stopped_the_agent and len(words) >= FEWEST_WORDS_OF_A_STATEMENT
    return not is_backchannel(text) or has_just_asked(heard) or is_statement
