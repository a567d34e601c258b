"""The manual's pages, as their links, headings and examples."""

import re
import shlex
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, takewhile
from pathlib import Path

from markdown_it import MarkdownIt

from tests.support import CHECKOUT

DOCS = CHECKOUT / "docs"
README = CHECKOUT / "README.md"
PAGES = [README, CHECKOUT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
NOT_RUN = "<!-- not run: "
VOICELAB = re.compile(r"(?:^|\s|\$\()voicelab ([a-z].*)")


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    is_run: bool


def name_of(page: Path):
    return str(page.relative_to(CHECKOUT))


@cache
def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or ()]


def blocks(page, language):
    return [
        Block(language, token.content, is_run=not before.content.lstrip().startswith(NOT_RUN))
        for before, token in pairwise(_tokens(page))
        if token.type == "fence" and token.info == language
    ]


def code_spans(page):
    return [child.content for child in _inline(page) if child.type == "code_inline"]


def shell_lines(page):
    lines = [line for block in blocks(page, "sh") for line in block.text.replace("\\\n", " ").splitlines()]
    return [*lines, *code_spans(page)]


def local_links(page):
    """Each as the file that it leads to, and its anchor."""
    targets = [child.attrs.get("href") or child.attrs.get("src") for child in _inline(page)]
    parts = [target.partition("#") for target in targets if target and "://" not in target]
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in parts]


def anchors(page):
    """As GitHub makes them."""
    headings = [token.content for before, token in pairwise(_tokens(page)) if before.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def voicelab_arguments(line):
    """What a line of shell passes to `voicelab`, if it runs that."""
    if not (found := VOICELAB.search(line)):
        return None
    words = shlex.split(found[1].partition(")")[0], comments=True)
    return list(takewhile(lambda word: word not in {">", "|", "&&"}, words))
