"""Digits and spelling as a person dictates them: one at a time, in groups."""

import re

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
GROUP, LONGEST_GROUP = 3, 4
# Fewer digits than these are a year, a price, or a day before its year.
LEAST_UNBROKEN, LEAST_IN_GROUPS = 5, 7

_BREAK = "\0"
_NUMBER = re.compile(r"(?<![\w$£€₹:/])(?<!\d[.,])\(?\d+(?:(?:\)? |-|\))\d+)*(?![\w%]|[:/.,]\d)", re.ASCII)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_SPELT = re.compile(r"\b[A-Z](?:(?:-|[,.]? )[A-Z]\b(?!')){2,}|\b[A-Za-z](?:-[A-Za-z]\b)+")
_DIGIT_WORD = rf"(?:{'|'.join(DIGITS)}|oh)"
_COMMA_BETWEEN_DIGITS = re.compile(rf"(\b{_DIGIT_WORD}), (?={_DIGIT_WORD}\b)", re.IGNORECASE)


def in_groups(text: str) -> list[str]:
    """The text for a synthesiser, cut wherever a person would pause in a number or a spelling."""
    text = _COMMA_BETWEEN_DIGITS.sub(rf"\1,{_BREAK}", text.replace(_BREAK, " "))
    return _NUMBER.sub(_digit_by_digit, _SPELT.sub(_letter_by_letter, text)).split(_BREAK)


def spelt(text: str) -> str:
    return ", ".join("-".join(word.upper()) for word in re.findall(r"[^\W_]+", text)) + "."


def _digit_by_digit(found: re.Match[str]) -> str:
    written = re.findall(r"\d+", found[0])
    digits = "".join(written)
    if len(written) > 1:
        is_dictated = len(digits) >= LEAST_IN_GROUPS and not _ISO_DATE.fullmatch(found[0])
    else:
        is_dictated = digits.startswith("0") or (len(digits) >= LEAST_UNBROKEN and not digits.endswith("000"))
    if not is_dictated:
        return found[0]
    groups = (group for run in written for group in _grouped(run))
    return f",{_BREAK}".join(" ".join(DIGITS[int(digit)] for digit in group) for group in groups)


def _letter_by_letter(found: re.Match[str]) -> str:
    words = (re.sub(r"\W", "", word) for word in re.split(r"(?<=-\w), (?=\w-)", found[0].upper()))
    return f",{_BREAK}".join(", ".join(group) for word in words for group in _grouped(word))


def _grouped(run: str) -> list[str]:
    return [run] if len(run) <= LONGEST_GROUP else [run[:GROUP], *_grouped(run[GROUP:])]
