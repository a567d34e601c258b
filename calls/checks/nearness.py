"""How near a text comes to a phrase that it may not quite hold."""

from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import Indel

from calls.checks.meaning import NEGATIONS, joined
from calls.checks.sounds import sound_of
from calls.checks.terms import Term, terms_of

# A transcriber may break one word into several, or run several into one.
SLACK_TERMS = 2


@dataclass(frozen=True)
class Nearest:
    """The stretch of a text that sounds most like the phrase."""

    sound: str
    closeness: float
    # The numbers and negations in it and beside it.
    facts: tuple[str, ...]
    # It has another number in place of the phrase's, which no spelling explains.
    has_other_number: bool


@lru_cache(maxsize=4096)
def nearest(text: str, phrase: str, language: str = "en") -> Nearest:
    terms, wanted = joined(terms_of(text, language)), joined(terms_of(phrase, language))
    sounds = [_sound(term) for term in terms]
    stretches = {
        (start, start + length): "".join(sounds[start : start + length])
        for length in range(max(1, len(wanted) - SLACK_TERMS), len(wanted) + SLACK_TERMS + 1)
        for start in range(max(1, len(terms) - length + 1))
    }
    best = process.extractOne("".join(map(_sound, wanted)), stretches, scorer=Indel.normalized_similarity)
    sound, closeness, (start, end) = best or ("", 0.0, (0, 0))
    facts, needed = _facts(terms[max(0, start - 1) : end + 1]), _facts(wanted)
    has_other = any(map(str.isdigit, set(needed) - set(facts))) and any(map(str.isdigit, set(facts) - set(needed)))
    return Nearest(sound, closeness, facts, has_other)


def _sound(term: Term) -> str:
    return _digits(term) if term.is_number else sound_of(term.text)


def _digits(term: Term) -> str:
    return "".join(filter(str.isdigit, term.text))


def _facts(terms: list[Term]) -> tuple[str, ...]:
    return tuple(_digits(term) or "not" for term in terms if term.is_number or term.text in NEGATIONS)
