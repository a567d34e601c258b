"""Whether the agent has said an answer back wrongly."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import pairwise

from rapidfuzz import fuzz

from calls.checks.meaning import WEEKDAYS, facts, joined, mentions
from calls.checks.sounds import sound_of
from calls.checks.terms import MONTHS, terms_of

LONG_DIGITS = 5
# Of 100. Below this two long numbers have nothing to do with each other.
RELATED_NUMBERS = 55
# The caller's own hearing spells names loosely, so it lets pass those this alike.
SAME_NAME = 66


class _Kind(Enum):
    NUMBER = auto()
    MONTH = auto()
    WEEKDAY = auto()
    SPELLING = auto()
    NAME = auto()


def values_in(text: str) -> dict[str, _Kind]:
    """Its facts. An answer may be nothing but a name, whose first capital then means something."""
    is_a_name = re.match(r"[A-Z][a-z'’]+(?: [A-Z][a-z]|\W*$)", text) and not re.match(r"(Yes|No|It|On|In|At)\b", text)
    spellings = {term.text for term in joined(terms_of(text)) if term.runs_on}
    return {fact: _kind_of(fact, spellings) for fact in facts(f"it is {text}" if is_a_name else text)}


def is_misread(answer: str, heard: str, all_said: Sequence[str], *, is_in_question: bool, checks_names: bool) -> bool:
    """One of its values is missing, and another of the same kind, which the caller never said, stands in its place.

    `is_in_question` says that the agent is known to be speaking of this answer.
    """
    values = values_in(answer)
    lost = {value: kind for value, kind in values.items() if not _is_among(value, answer, heard)}
    strays = {
        value: kind
        for value, kind in values_in(f"so {heard}").items()
        if not any(_is_among(value, heard, said, by_ear=kind is not _Kind.SPELLING) for said in all_said)
        # "Ending in 0142" reads back only a part.
        and not (len(value) > 2 and any(known.endswith(value) for said in all_said for known in facts(said)))
    }
    is_in_question = is_in_question or len(lost) <= (len(values) - 1 if checks_names else len(values) / 2)
    for stray, stray_kind in strays.items():
        if stray_kind is _Kind.SPELLING and len(stray) > 2 and not any(stray in _letters(said) for said in all_said):
            names = [value for value, kind in values.items() if kind in (_Kind.NAME, _Kind.SPELLING)]
            if any(fuzz.ratio(name, stray) >= RELATED_NUMBERS for name in (*names, "".join(names))):
                return True
        for value, kind in lost.items():
            if kind is stray_kind is _Kind.NUMBER and len(value) >= LONG_DIGITS:
                has_country_code = stray.endswith(value)
                likeness = max(fuzz.ratio(value, stray), fuzz.ratio(value[-len(stray) :], stray))
                if (
                    not has_country_code
                    and len(stray) > 3
                    and (likeness >= RELATED_NUMBERS or (checks_names and is_in_question))
                ):
                    return True
            elif stray_kind is _Kind.NAME and kind in (_Kind.NAME, _Kind.SPELLING):
                if checks_names and is_in_question and not _sounds_like_part(value, heard):
                    return True
            elif kind is stray_kind is not _Kind.SPELLING:
                is_comparable = kind is not _Kind.NUMBER or abs(len(value) - len(stray)) <= 1
                if is_in_question and is_comparable:
                    return True
    return False


def _kind_of(fact: str, spellings: set[str]) -> _Kind:
    if fact[0].isdigit():
        return _Kind.NUMBER
    if fact in MONTHS or fact in WEEKDAYS:
        return _Kind.MONTH if fact in MONTHS else _Kind.WEEKDAY
    return _Kind.SPELLING if fact in spellings else _Kind.NAME


def _is_among(value: str, source: str, text: str, *, by_ear: bool = True) -> bool:
    """`source` holds the value, and says how else it may be read: "nine thirty" is 930 or 9:30."""
    readings = {value}.union(*(term.readings for term in terms_of(source) if term.text == value))
    return any(mentions(text, reading, by_ear=by_ear) for reading in readings)


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.lower())


def _sounds_like_part(name: str, heard: str) -> bool:
    words = [term.text for term in terms_of(heard)]
    pairs = map("".join, pairwise(words))
    return any(fuzz.ratio(sound_of(name), sound_of(word)) >= SAME_NAME for word in (*words, *pairs))
