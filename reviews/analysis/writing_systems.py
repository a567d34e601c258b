"""Which scripts a language is written in, and which a text uses."""

import unicodedata
from collections import Counter
from contextlib import suppress

from calls.backchannels import spoken_words
from voicelab.directory.language_names import language_code

# "Hi" and "is" are languages' codes, but a caller means something else by them.
LONGEST_CODE = 3
LANGUAGES_BY_SCRIPT = {
    "Latin": "af az bs ca cs cy da de en es et eu fi fr ga gl hr hu id is it lt lv ms mt nb nl nn no pl pt ro sk sl sq "
    "sr sv sw tl tr uz vi yo zu",
    "Cyrillic": "be bg kk ky mk mn ru sr tg uk uz",
    "Arabic": "ar fa ks pa ps sd ur",
    "Devanagari": "doi hi kok ks mai mr ne sa sd",
    "Bengali": "as bn mni",
    "Gurmukhi": "pa",
    "Gujarati": "gu",
    "Oriya": "or",
    "Tamil": "ta",
    "Telugu": "te",
    "Kannada": "kn kok",
    "Malayalam": "ml",
    "Sinhala": "si",
    "Greek": "el",
    "Hebrew": "he yi",
    "Armenian": "hy",
    "Georgian": "ka",
    "Ethiopic": "am ti",
    "Thai": "th",
    "Lao": "lo",
    "Khmer": "km",
    "Myanmar": "my",
    "Han": "ja ko yue zh",
    "Hiragana": "ja",
    "Katakana": "ja",
    "Hangul": "ko",
}


def scripts_of(language: str) -> set[str]:
    """Empty for a language that is not listed."""
    code = language.casefold().replace("_", "-").partition("-")[0]
    return {script for script, languages in LANGUAGES_BY_SCRIPT.items() if code in languages.split()}


def scripts_named_in(text: str) -> set[str]:
    """Those of the languages that the text names, in English or in themselves."""
    named: set[str] = set()
    for word in spoken_words(text):
        if len(word) > LONGEST_CODE:
            with suppress(ValueError):
                named |= scripts_of(language_code(word))
    return named


def letters_by_script(text: str) -> Counter[str]:
    # A letter's Unicode name begins with its script.
    names = (
        unicodedata.name(char, "").partition(" ")[0].replace("CJK", "Han").title() for char in text if char.isalpha()
    )
    return Counter(name for name in names if name in LANGUAGES_BY_SCRIPT)


def foreign_script(text: str, allowed: set[str]) -> str | None:
    """A name or a borrowed word is no change of script, least of all a Latin one. Nor is anything if none is known."""
    if not allowed:
        return None
    letters = letters_by_script(text)
    for script, count in letters.most_common():
        share = 0.8 if script == "Latin" else 0.2
        if script not in allowed and count >= max(2, share * letters.total()):
            return script
    return None
