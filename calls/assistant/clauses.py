"""Cuts streamed text into pieces to speak: a short first one for a quick start, then longer ones for better prosody."""

import re
from collections.abc import Iterator

SENTENCE_MARKS = ".!?…।。！？"
CLAUSE_MARKS = ",;:，、；"
CLOSERS = "\"')]”’*"
ABBREVIATION = re.compile(r"(?:mr|mrs|ms|dr|st|vs|\d{1,2}|(?:[a-z]\.)*[a-z])\.", re.IGNORECASE)
LONGEST_CHARS = 300
# A word is whole once a space follows it, or a mark of a script that uses no spaces, or it fills a piece by itself.
WHOLE_WORD = re.compile(rf"[^\s。！？，、；]{{{LONGEST_CHARS}}}|[^\s。！？，、；]+(?:[。！？，、；]\s*|\s+)")
# Models write tags and Markdown even for speech, and synthesisers read them out.
MARKUP = re.compile(r"</?[a-z_]+>|[*`]+|(?<!\S)#+(?!\d)|^[->•] |\[(?=[^\]]*\]\()|\]\([^)\s]*\)", re.MULTILINE)

FIRST_CLAUSE_WORDS = 4
# Each piece must be ready before those ahead of it have played, so a piece may be only so much longer than they were.
GROWTH = 3
LONGEST_WORDS = 40
SHORTEST_LATER_CLAUSE_WORDS = 4


class ClauseCutter:
    def __init__(self, *, by_clause: bool) -> None:
        """Without `by_clause`, pieces are whole sentences."""
        self._by_clause = by_clause
        self._pending = ""
        self._words_cut = 0

    def feed(self, text: str) -> Iterator[str]:
        self._pending = (self._pending + text).lstrip()
        while cut := self._first_cut():
            end, words = cut
            clause, self._pending = self._pending[:end].strip(), self._pending[end:].lstrip()
            self._words_cut += words
            yield clause

    def finish(self) -> Iterator[str]:
        rest, self._pending = self._pending.strip(), ""
        if rest:
            yield rest

    def _first_cut(self) -> tuple[int, int] | None:
        for count, match in enumerate(WHOLE_WORD.finditer(self._pending), start=1):
            if self._ends_piece(match[0], count) or match.start() + len(match[0].rstrip()) >= LONGEST_CHARS:
                return match.end(), count
        return None

    def _ends_piece(self, spaced_word: str, count: int) -> bool:
        word = spaced_word.strip().rstrip(CLOSERS)
        if word.endswith(tuple(SENTENCE_MARKS)) and not ABBREVIATION.fullmatch(word):
            return True
        if "\n" in spaced_word or count >= LONGEST_WORDS:
            return True
        if not self._by_clause:
            return False
        if word.endswith(tuple(CLAUSE_MARKS)) and (not self._words_cut or count >= SHORTEST_LATER_CLAUSE_WORDS):
            return True
        return count >= max(FIRST_CLAUSE_WORDS, GROWTH * self._words_cut)


def clauses_of(text: str) -> list[str]:
    """The same pieces as if `text` had been streamed."""
    cutter = ClauseCutter(by_clause=True)
    return [*cutter.feed(text), *cutter.finish()]


def speakable(clause: str) -> str:
    """Without its markup. "" if there is nothing to say."""
    text = " ".join(MARKUP.sub(" ", clause).split())
    return text if any(character.isalnum() for character in text) else ""


def pause_after_s(clause: str) -> float:
    """The breath between this piece and the next."""
    ending = clause.rstrip(CLOSERS)[-1:]
    if ending and ending in SENTENCE_MARKS:
        return 0.16
    return 0.1 if ending and ending in CLAUSE_MARKS else 0.02
