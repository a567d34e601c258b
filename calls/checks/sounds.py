"""English spellings that sound the same. Soundex and Metaphone drop the vowels, and would take Dan for Don."""

from functools import lru_cache

import regex

_SPELLINGS = (
    (r"^kn|^gn", "n"),
    (r"^wr", "r"),
    (r"^mac(?=[^aeiouhk])", "mc"),
    (r"ph", "f"),
    (r"ch(?=[rl])|ck|c(?![eiyh])|q", "k"),
    (r"c(?=[eiy])|z", "s"),
    (r"x", "ks"),
    (r"(?<=[aeiouwr])h(?![aeiouy])|(?<=[wr])h", ""),
    (r"(?<=[^aeiou])(?:ey|ie|ee|y)$", "i"),
    (r"y(?![aeiou])", "i"),
    (r"(?<=[aeiou][^aeiou]{2})e$", ""),
    (r"([^aeiou])\1", r"\1"),
    # An unstressed last syllable, as in Allen and Alan.
    (r"(?<=[aeiou][^aeiou]+)[aeo](?=[nrl]s?$)", "e"),
    (r"ea(?=[^r])", "ee"),
)


@lru_cache(maxsize=8192)
def sound_of(word: str) -> str:
    for pattern, replacement in _SPELLINGS:
        word = regex.sub(pattern, replacement, word)
    return word
