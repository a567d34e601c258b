"""Is the caller part of the way through a number, a spelling or an address? They pause in those, and sound finished."""

import re

_DIGITS = {
    **dict.fromkeys(("zero", "oh", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"), 1),
    **dict.fromkeys(("ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen"), 2),
    **dict.fromkeys(("eighteen", "nineteen", "twenty", "thirty", "forty", "fifty", "sixty", "seventy"), 2),
    **dict.fromkeys(("eighty", "ninety"), 2),
    **dict.fromkeys(("double", "triple"), 1),
}
PHONE_DIGITS, ZIP_DIGITS, CARD_DIGITS = 10, 5, 16
# With nothing to say what they are, fewer digits are taken for an amount or a time.
FEWEST_DICTATED_DIGITS = 3

_PHONE = re.compile(r"\b(phone|telephone|mobile|cell|call (me|you)|reach (me|you))\b")
_ZIP = re.compile(r"\b(zip|postal|post ?code)\b")
_CARD = re.compile(r"\bcard number\b")
_REFERENCE = re.compile(r"\b(number|code|digits?|pin|id|reference|extension)\b")
_SO_MANY_DIGITS = re.compile(r"\b(three|four|five|six|eight|[3-9])[ -]digit")
_COUNTS = {"three": 3, "four": 4, "five": 5, "six": 6, "eight": 8}
_QUANTITY = re.compile(r"(\d:\d\d|[$£€] ?[\d,.]+|\d,\d{3}|\b(at|by|in|until|around|about|for|of) \d{1,4})\W*$")
_YEAR = re.compile(r"[a-z].*(?<![\d-])(?<!\d )(19|20)\d\d\W*$")
_BIRTH_DATE = re.compile(r"\b(date of birth|birth ?da(te|y)|born)\b")
_MONTH = re.compile(r"\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b")
_SPELLING = re.compile(r"\bspel(l|t|led|ling)\b")
_LETTERS = re.compile(r"(?<![\w'])[a-z][-., ]+[a-z]\W*$|\b[a-z],? (as in|like) \w+\W*$")
_CLOCK = re.compile(r"\b[ap]\.? ?m\W*$")
_EMAIL = re.compile(r"\be-?mail\b")
_DOMAIN = re.compile(r"(\w\.|\bdot )(com|org|net|edu|gov|io|[a-z]{2})\W*$")
_ADDRESS = re.compile(r"\b(address|where do you live|i live (at|on))\b")
_GIVES = re.compile(r"\b(is|it's|that's|that would be|live at|live on)\b")
_STREET = re.compile(r"\d.*\b(street|st|road|rd|avenue|ave|lane|drive|boulevard|court|place|way)\W*$")


def is_dictating(said: str, asked: str) -> bool:
    """`asked` is the agent's latest question. Both are in lower case."""
    words = re.findall(r"[\w']+", said)
    digits = _closing_digits(words)
    # "I forgot my address" names one without giving it.
    subject = f"{asked} {said}" if digits or _gives_something(said) else asked
    if _DOMAIN.search(said) and not _CLOCK.search(said):
        return False
    if _BIRTH_DATE.search(subject):
        return bool(digits or _MONTH.search(said)) and digits < 4 and not re.search(r"\d+\D+\d+\D+\d\d", said)
    if digits:
        return _lacks_digits(said, words, digits, subject)
    if _LETTERS.search(said) and not _CLOCK.search(said):
        return True
    return any(kind.search(subject) for kind in (_SPELLING, _EMAIL, _ADDRESS)) or bool(_STREET.search(said))


def _gives_something(said: str) -> bool:
    named = _ADDRESS.search(said) or _EMAIL.search(said) or _SPELLING.search(said)
    return bool(named and (named.re is _SPELLING or _GIVES.search(said, named.start())))


def _closing_digits(words: list[str]) -> int:
    match words:
        case [*_, before, "one"] if not (before.isdecimal() or before in {*_DIGITS, "is", "it's"}):
            # "A new one."
            return 0
    count = 0
    for word in reversed(words):
        if not (digits := len(word) if word.isdecimal() else _DIGITS.get(word, 0)):
            break
        count += digits
    return count


def _lacks_digits(said: str, words: list[str], digits: int, subject: str) -> bool:
    if wanted := _SO_MANY_DIGITS.search(subject):
        return digits < (_COUNTS.get(wanted[1]) or int(wanted[1]))
    if _ZIP.search(subject) or _ADDRESS.search(subject):
        return digits != ZIP_DIGITS or (len(words) == 1 and not _ZIP.search(subject))
    if _CARD.search(subject):
        return digits < CARD_DIGITS
    if _PHONE.search(subject) or _REFERENCE.search(subject):
        return digits < PHONE_DIGITS
    if _QUANTITY.search(said) or _YEAR.search(said):
        return False
    begins_one = digits == 1 and words[-2:-1] in (["is"], ["it's"])
    return begins_one or FEWEST_DICTATED_DIGITS <= digits < PHONE_DIGITS
