"""Text as a row of terms, in which each way of saying a number, sum, date or time comes out the same.

text2num reads the number words. What is left here is the notation around them, and that only in English.
"""

import unicodedata
from calendar import monthrange
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import regex
from text_to_num import alpha2digit

NUMBER_LANGUAGES = ("da", "de", "en", "es", "fr", "it", "nl", "pt")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro", "₹": "rupee"}
SAME_WORDS = {
    **{f"{unit}s": unit for unit in (*CURRENCIES.values(), "cent")},
    **{month[:3]: month for month in MONTHS if month[:3] not in ("jan", "mar")},
    **{"sept": "september", "bucks": "dollar", "usd": "dollar", "gbp": "pound", "eur": "euro", "ok": "okay"},
    **{"mr": "mister", "ave": "avenue", "rd": "road", "blvd": "boulevard", "apt": "apartment"},
    **{"mg": "milligram", "milligrams": "milligram", "ml": "millilitre", "milliliters": "millilitre"},
    **{"millilitres": "millilitre", "kg": "kilogram", "kilograms": "kilogram", "km": "kilometre"},
    **{"kilometers": "kilometre", "kilometres": "kilometre", "canceled": "cancelled"},
}
# Short forms with two meanings.
EITHER_WORD = {"dr": ("doctor", "drive"), "st": ("street", "saint"), "'s": ("is", "has"), "'d": ("would", "had")}
_MONTH, _UNIT = "|".join(MONTHS), "|".join(CURRENCIES.values())
_HOUR, _DAY, _TH = r"(?:1[0-2]|0?[1-9])", r"(?:3[01]|[12]\d|0?[1-9])", r"(?:st|nd|rd|th)"
_ZEROS = {"thousand": "000", "million": "000000", "billion": "000000000"}
# Marks the end of a number, so that the next is not joined to it.
_CLOSED = "¦"

Match = regex.Match[str]
Rewrite = tuple[str, str | Callable[[Match], str]]


@dataclass(frozen=True)
class Term:
    text: str
    # All that it may stand for: "twelve fifty" is 1250, 12.5 or 12:50.
    readings: frozenset[str]
    opens_clause: bool = False
    # A further group of a dictated number, or a further letter of a spelt word.
    runs_on: bool = False

    @property
    def is_number(self) -> bool:
        return self.text[0].isdigit()


def _date(year: str, month: str, day: str, as_written: str) -> str:
    is_real = 1 <= int(month) <= 12 and 1 <= int(day) <= monthrange(2000, int(month))[1]
    return f"{MONTHS[int(month) - 1]} {int(day)}{_CLOSED} {year} " if is_real else as_written


def _slashed_date(found: Match) -> str:
    first, second, year = found.groups()
    return _date(year, *((second, first) if int(first) > 12 else (first, second)), found[0])


def _before_the_hour(found: Match) -> str:
    return f"{(int(found[2]) - 2) % 12 + 1}:{60 - _minutes(found[1])}"


def _minutes(said: str) -> int:
    return {"half": 30, "quarter": 15}.get(said) or int(said)


_BEFORE_NUMBERS: tuple[Rewrite, ...] = (
    (r"\b(?:can't|cannot)\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"n't\b", " not"),
    (r"'(re|ve|ll|m)\b", lambda found: {"re": " are", "ve": " have", "ll": " will", "m": " am"}[found[1]]),
    (r"(?<=\b(?:it|that|there|here|what|who|he|she|i|you|we|they))('[sd])\b", r" \1"),
    (r"\b([ap])\. ?m\b\.?", r"\1m"),
    (r"\b(dr|mr|mrs|ms|st)\.", r"\1"),
    (r"\b([a-z]),? (?:as in|for|like) \1[a-z]+", r"\1"),
    (r"([$£€₹])(\d+) (thousand|million|billion)\b", lambda found: f"{found[1]}{found[2]}{_ZEROS[found[3]]}"),
    (r"(?<![\d-])([1-9]\d?(?::\d\d)?) ?[-–] ?([1-9]\d?(?::\d\d)?)(?![\d-])", r"\1 to \2"),
    (r"\ba (?=hundred|thousand|million)", "one "),
    (r"\bper cent\b|%", " percent"),
    (r"&", " and "),
    (r"(?<=\w)@(?=\w)", " at "),
    (r"(?<=\w)\.(?=(?:com|org|net|edu|gov|io|co|uk)\b)", " dot "),
    (r"(?<=\b(?:zero|one|two|three|four|five|six|seven|eight|nine))-(?=[a-z])", " "),
    # First, since text2num reads "zero one" as one group.
    (r"\b(double|triple) (zero|oh?)\b", lambda found: "0 0" if found[1] == "double" else "0 0 0"),
)
_AFTER_NUMBERS: tuple[Rewrite, ...] = (
    (r"\b(double|triple)[ -](\d|[b-z])\b", lambda found: " ".join(found[2] * (2 if found[1] == "double" else 3))),
    (r"(?<=\d(?:,? |-)(?:oh?[ -]){0,8})oh?\b(?!'|, [a-z]{2}| clock)|\boh?(?=(?:[ -]oh?){0,8}[ -]\d)", "0"),
    (r"(?<![\d,])\d{1,3}(?:,\d{3})+(?!,?\d)", lambda found: found[0].replace(",", "")),
    (r"\b(\d{4})-(\d\d)-(\d\d)(?:t|\b)", lambda found: _date(found[1], found[2], found[3], found[0])),
    (r"\b(\d\d?)/(\d\d?)/(\d{4})\b", _slashed_date),
    (rf"\b(?:the )?({_DAY}){_TH}? (?:of )?({_MONTH})\b(?! {_DAY}{_TH}?\b(?! \d\d))", r"\2 \1th"),
    (rf"\b({_MONTH}) (?:the )?({_DAY})(?:{_TH}|\b),?", lambda found: f"{found[1]} {int(found[2])}{_CLOSED}"),
    (rf"(?<=\d){_TH}\b", _CLOSED),
    (r"([$£€₹]) ?(\d+(?:\.\d+)?)", lambda found: f"{_CLOSED}{found[2]} {CURRENCIES[found[1]]}"),
    (r"(?<=\d) ?([$£€₹])", lambda found: f" {CURRENCIES[found[1]]}"),
    (
        rf"\b(\d+) ({_UNIT})s?(?:,? (?:and )?{_CLOSED}?(\d\d?) (?:cents?|pence)\b| (\d\d)(?=[.,!?]|$))",
        lambda found: f"{found[1]}.{int(found[3] or found[4]):02} {found[2]}",
    ),
    (r"(?<![\d.])0\.(\d\d) (?:dollar|euro)\b", lambda found: f"{int(found[1])} cent"),
    (r"\b(\d+) and a half\b", r"\1.5"),
    (r"\b(?:12 )?(?:noon|midday)\b", "12 pm"),
    (r"\b(?:12 )?midnight\b", "12 am"),
    (
        rf"\b(?:a )?(half|quarter|5|10|20|25)(?: minutes)? past ({_HOUR})\b",
        lambda found: f"{found[2]}:{_minutes(found[1]):02}",
    ),
    (rf"\b(?:a )?(quarter) to ({_HOUR})\b", _before_the_hour),
    (r"(?<=\d:\d\d):00\b", ""),
    (r"\b(1[3-9]|2[0-3]):(\d\d)\b", lambda found: f"{int(found[1]) - 12}:{found[2]} pm"),
    (r"\b0([1-9]:\d\d)\b(?! ?[ap]m)", r"\1 am"),
    (r"(?<=\d)(?::00\b| o'? ?clock\b)", _CLOSED),
    (rf"(?<=\d{_CLOSED}?) (?:in the morning|a m)\b", " am"),
    (rf"(?<=\d{_CLOSED}?) (?:in the (?:afternoon|evening)|at night|p m)\b", " pm"),
)
# Digits that only spaces, hyphens or brackets part are one number. Scripts without spaces have a term to a character.
_TERM = regex.compile(
    r"(?<number>\d+(?:(?:[.:]|\)? |-|\))\d+)*)|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|(?<= )'[sd]\b"
    r"|[\p{L}\p{M}--\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+(?:'(?!s\b)[\p{L}\p{M}]+)*|(?<=\w)'s\b",
    regex.V1,
)
_BEFORE_A_TIME = regex.compile(r"\b(?:at|until|till|by|from|to|for|before|after|around) $")


@lru_cache(maxsize=4096)
def terms_of(text: str, language: str = "en") -> tuple[Term, ...]:
    return tuple(_terms(_rewritten(text, language)))


def _rewritten(text: str, language: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())
    # A transcriber may or may not write the accent in "José".
    text = regex.sub(r"(?<=\p{Latin})\p{M}+", "", unicodedata.normalize("NFD", text)) if language == "en" else text
    text = regex.sub(r"\d", lambda found: str(int(found[0])), regex.sub(r"[*_`\p{Cs}]", " ", text))
    for pattern, replacement in _BEFORE_NUMBERS if language == "en" else ():
        text = regex.sub(pattern, replacement, text)
    if language in NUMBER_LANGUAGES:
        text = alpha2digit(" ".join(text.split()), language, 0)
    for pattern, replacement in _AFTER_NUMBERS if language == "en" else ():
        text = regex.sub(pattern, replacement, text)
    return text


def _terms(text: str) -> Iterator[Term]:
    previous, end = None, 0
    for found in _TERM.finditer(text):
        gap, end = text[end : found.start()], found.end()
        if found["number"]:
            term = _number(found[0], text[max(0, found.start() - 10) : found.start()], text[end : end + 10])
            runs_on = bool(previous and previous.is_number and _continues_a_number(previous, gap.strip(), term))
        elif found[0] == "'s" and not gap:
            continue
        else:
            word = SAME_WORDS.get(found[0], found[0]).replace("'", "") if found[0] not in EITHER_WORD else found[0]
            term = Term(word, frozenset(EITHER_WORD.get(word, (word,))))
            runs_on = bool(
                previous and _is_letter(previous) and _is_letter(term) and gap.strip() in ("", ",", "-", ".")
            )
        previous = replace(term, opens_clause=bool(regex.search(r"[,.;:!?—–]| - ", gap)), runs_on=runs_on)
        yield previous


def _continues_a_number(previous: Term, gap: str, term: Term) -> bool:
    """A transcriber may take the pause in a dictated number for a full stop."""
    are_groups = all(len(group.text) >= 3 and group.text.isdigit() for group in (previous, term))
    return gap in (",", "-", "(", ", (") or (gap == "." and are_groups)


def _is_letter(term: Term) -> bool:
    return len(term.text) == 1 and term.text.isascii() and term.text.isalpha()


def _number(written: str, before: str, after: str) -> Term:
    digits = regex.sub(r"\D", "", written)
    is_money = regex.match(rf" (?:{_UNIT})", after)
    if regex.fullmatch(r"\d+\.\d+", written):
        text = written.rstrip("0").rstrip(".")
        readings = {text}
    elif regex.fullmatch(r"\d+:\d\d", written):
        return Term(written.lstrip("0") or written, frozenset({written.lstrip("0") or written}))
    else:
        text, readings = digits, {digits}
    if in_two := regex.fullmatch(r"([1-9]\d{0,2}) (\d\d)", written):
        readings.add(f"{in_two[1]}.{in_two[2]}".rstrip("0").rstrip("."))
    as_time = regex.fullmatch(rf"({_HOUR})([ .-]?)([0-5]\d|0 \d)", written)
    if as_time and not is_money and (as_time[2] or _BEFORE_A_TIME.search(before) or regex.match(r" ?[ap]m\b", after)):
        readings.add(f"{int(as_time[1])}:{as_time[3].replace(' ', '')}")
    return Term(text, frozenset(readings))
