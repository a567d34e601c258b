"""Whether a text says a phrase, whichever way each writes its numbers, dates and spelling."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import regex

from calls.checks.sounds import sound_of
from calls.checks.terms import MONTHS, Term, terms_of

NEGATIONS = frozenset({"not", "no", "never", "unable", "neither", "nor", "none", "nothing", "nobody", "without"})
# A denial reaches no further than these.
NEW_CLAUSE = frozenset({"and", "but", "so", "because", "until", "unless", "if", "than", "though", "although", "except"})
# After a negation, these deny nothing that follows.
IDIOMS = regex.compile(r"(a )?problem|worr(y|ies)|forget|hesitate|only|doubt|(later|more|less|fewer) than")
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# A number this short may be one of a list, as in "nine, ten or eleven". A longer one was dictated in groups.
MOST_DIGITS_IN_A_LIST = 3
MOST_TERMS_JOINED = 40
_NAME = regex.compile(
    r"(?<=[\p{L}\d,] |\b(?:Dr|Mr|Mrs|Ms)\. )\p{Lu}[\p{Ll}'’]*\p{Lu}?\p{Ll}{2,}|(?<=\p{Ll} )\p{Lu}\p{Ll}\b"
)
_TITLES = frozenset({"mister", "doctor", "dr", "mrs", "ms", "miss", "okay"})


def mentions(text: str, phrase: str, language: str = "en", *, by_ear: bool = False) -> bool:
    """With `by_ear`, words that are spelt differently and sound the same are the same."""
    return any(True for _ in _places(terms_of(text, language), terms_of(phrase, language), by_ear))


def says(text: str, phrase: str, language: str = "en", *, by_ear: bool = False) -> bool:
    """It is mentioned, and at least once without a denial earlier in its clause."""
    terms, wanted = terms_of(text, language), terms_of(phrase, language)
    is_denial = any(term.text in NEGATIONS for term in wanted)
    return any(is_denial or not _is_denied(terms, start) for start, _ in _places(terms, wanted, by_ear))


def same_meaning(one: str, other: str, language: str = "en") -> bool:
    terms, wanted = terms_of(one, language), terms_of(other, language)
    return (0, len(terms)) in _places(terms, wanted, False) if terms and wanted else one.strip() == other.strip()


def facts(text: str, language: str = "en") -> list[str]:
    """Its numbers, days, months, spelt words and names. A name is known by its capital within a sentence."""
    return [fact.text for fact in _facts(text, language)]


def lost_facts(said: str, heard: str, language: str = "en", *, by_ear: bool = False) -> list[str]:
    terms = terms_of(heard, language)
    return [fact.text for fact in _facts(said, language) if not any(_places(terms, (fact,), by_ear))]


def joined(terms: Sequence[Term]) -> list[Term]:
    """With each dictated number and each spelt word as one term."""
    whole: list[Term] = []
    for term in terms:
        if term.runs_on and whole:
            text = whole[-1].text + term.text
            whole[-1] = replace(whole[-1], text=text, readings=frozenset({text}), runs_on=True)
        else:
            whole.append(term)
    return whole


def _facts(text: str, language: str) -> list[Term]:
    names = {term.text for name in _NAME.findall(text) for term in terms_of(name, language)} - _TITLES
    # "One moment" and "the blue one" hold no number that matters.
    counted = regex.sub(r"(?i)\b(?:(?:the|this|that|which|no) (?:\w+ )?one(?=[.,?!]|$)|one moment|a second)", "", text)
    terms = joined(terms_of(counted, language))
    found = (
        term
        for term, following in zip(terms, [*terms[1:], None], strict=False)
        if term.is_number
        or term.runs_on
        or term.text in (*names, *WEEKDAYS)
        or (term.text in MONTHS and following and following.is_number)
    )
    return list({term.text: term for term in found}.values())


def _places(terms: Sequence[Term], wanted: Sequence[Term], by_ear: bool) -> Iterator[tuple[int, int]]:
    is_short = sum(len(term.text) for term in wanted if term.is_number) <= MOST_DIGITS_IN_A_LIST

    def splits_a_run(index: int) -> bool:
        if not (0 < index < len(terms) and terms[index].runs_on):
            return False
        # "A" and "I" are words too.
        return not is_short if terms[index].is_number else not {terms[index - 1].text} <= {"a", "i"} or index != start

    for start in range(len(terms) if wanted else 0):
        end = _end_of_match(terms, start, wanted, by_ear)
        if end is not None and not splits_a_run(start) and not splits_a_run(end):
            yield start, end


def _end_of_match(terms: Sequence[Term], index: int, wanted: Sequence[Term], by_ear: bool) -> int | None:
    position = 0
    while position < len(wanted):
        if index >= len(terms):
            return None
        if terms[index].readings & wanted[position].readings:
            taken: tuple[int, int] | None = (1, 1)
        else:
            taken = _same_when_joined(terms[index : index + MOST_TERMS_JOINED], wanted[position:])
        if taken is None and by_ear and _sound_alike(terms[index], wanted[position]):
            taken = (1, 1)
        if taken is None:
            return None
        index, position = index + taken[0], position + taken[1]
    return index


def _sound_alike(one: Term, other: Term) -> bool:
    are_words = all(len(term.text) > 1 and not (term.is_number or term.runs_on) for term in (one, other))
    return are_words and sound_of(one.text) == sound_of(other.text)


def _same_when_joined(terms: Sequence[Term], wanted: Sequence[Term]) -> tuple[int, int] | None:
    """How many of each make the same letters or digits: "check up" and "checkup", "555, 0142" and "5550142"."""
    sides, texts, counts = (terms, wanted), [terms[0].text, wanted[0].text], [1, 1]
    while texts[0] != texts[1]:
        short = int(len(texts[1]) < len(texts[0]))
        if not texts[1 - short].startswith(texts[short]) or counts[short] == len(sides[short]):
            return None
        following = sides[short][counts[short]]
        if not following.runs_on and (following.is_number or (following.opens_clause and len(following.text) > 1)):
            return None
        texts[short] += following.text
        counts[short] += 1
    return counts[0], counts[1]


def _is_denied(terms: Sequence[Term], start: int) -> bool:
    for index in range(start - 1, -1, -1):
        if terms[index + 1].opens_clause or terms[index].text in NEW_CLAUSE:
            return False
        if terms[index].text in NEGATIONS:
            return not IDIOMS.match(" ".join(term.text for term in terms[index + 1 : index + 3]))
    return False
