"""Text as words, the same for what is stored and what is asked, so that both databases find the same."""

import unicodedata

import regex

from voicelab.storage.word_index import Phrase

MOST_WORDS_ASKED = 20
# PostgreSQL refuses to index much more.
MOST_CHARS_INDEXED = 100_000
SHORTEST_BEGINNING = 3
# In the scripts that are written without spaces, each letter is a word, and what is asked for is a phrase of them.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{_UNSPACED}]\p{{M}}*|[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]{{1,100}}", regex.V1)
_ACCENT_OR_APOSTROPHE = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{M}+|(?<=\p{L})['\u2019](?=[st]\b)")
_ASKED = regex.compile(r'["“”]([^"“”]*)["“”]|(\S+)')


def words_of(text: str) -> list[str]:
    plain = _ACCENT_OR_APOSTROPHE.sub("", unicodedata.normalize("NFKD", text).casefold())
    return list(_WORD.findall(unicodedata.normalize("NFC", plain)))


def as_indexed(*texts: str) -> str:
    return " ".join(words_of(" ".join(texts)[:MOST_CHARS_INDEXED]))


def phrases_asked(query: str) -> list[Phrase]:
    """All must be found. Words in quotation marks stand together and whole; any other may be the start of a word."""
    phrases = []
    for quoted, bare in _ASKED.findall(query):
        if words := words_of(quoted or bare)[:MOST_WORDS_ASKED]:
            phrases.append(Phrase(tuple(words), is_beginning=bool(bare) and len(words[-1]) >= SHORTEST_BEGINNING))
    return phrases[:MOST_WORDS_ASKED]
