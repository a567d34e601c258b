"""Cutting text into passages, at headings, then paragraphs, then sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.utils.text import Truncator
from markdown_it import MarkdownIt
from semantic_text_splitter import TextSplitter

# Four of the largest fill the budget that a turn has for knowledge.
CHUNK_CHARS = (200, 500)
HEADINGS_CHARS = 200
# The splitter's time grows with the square of a paragraph's length, so it is given this much at once.
WINDOW_CHARS = 3000


@dataclass(frozen=True)
class Passage:
    text: str
    title: str = ""
    # None where the file does not say.
    pinned: bool | None = None


def chunk_text(text: str) -> list[str]:
    splitter = TextSplitter(CHUNK_CHARS)
    chunks: list[str] = []
    start = 0
    while start + WINDOW_CHARS < len(text):
        window = splitter.chunk_indices(text[start : start + WINDOW_CHARS])
        # The last chunk may go on beyond the window, so the next window begins with it.
        advance = window.pop()[0] if window and window[-1][0] > 0 else WINDOW_CHARS
        chunks += [chunk for _, chunk in window]
        start += advance
    return chunks + splitter.chunks(text[start:])


def chunk_markdown(text: str) -> list[Passage]:
    """Each passage is titled with the headings above it, which its own words often take for granted."""
    return [
        Passage(chunk, Truncator(" / ".join(headings)).chars(HEADINGS_CHARS))
        for headings, body in _sections(text)
        for chunk in chunk_text(body)
    ]


def _sections(text: str) -> Iterator[tuple[list[str], str]]:
    lines = text.split("\n")
    # Only what tells a heading from a line that looks like one. Parsing the rest costs far more time and memory.
    tokens = MarkdownIt("zero").enable(["heading", "lheading", "fence", "code", "hr"]).disable("inline").parse(text)
    headings: dict[str, str] = {}
    start = 0
    for position, token in enumerate(tokens):
        if token.type != "heading_open" or token.map is None:
            continue
        yield from _section(
            headings, lines[start : token.map[0]], has_subsections=token.tag > max(headings, default="")
        )
        headings = {tag: words for tag, words in headings.items() if tag < token.tag}
        headings[token.tag] = tokens[position + 1].content
        start = token.map[1]
    yield from _section(headings, lines[start:], has_subsections=False)


def _section(headings: dict[str, str], lines: list[str], *, has_subsections: bool) -> Iterator[tuple[list[str], str]]:
    titles, body = list(headings.values()), "\n".join(lines)
    if body.strip():
        yield titles, body
    elif titles and not has_subsections:
        # A heading with nothing under it may be the whole fact.
        yield titles[:-1], titles[-1]
