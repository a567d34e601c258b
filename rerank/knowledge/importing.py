"""Knowledge from a file: text, Markdown, or CSV as spreadsheets save it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePath

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from rerank.knowledge.chunking import Passage, chunk_markdown, chunk_text
from rerank.knowledge.space import next_revision, queue_embedding
from rerank.models import MAX_CHUNK_CHARS, MAX_FILE_NAME_CHARS, MAX_TITLE_CHARS, Document, Fact
from voicelab.files.problems import Problems
from voicelab.files.spreadsheets import read_rows
from voicelab.files.text import decode
from voicelab.storage.bulk import insert_rows

MAX_FILE_CHUNKS = 100_000
# Lower than for other files, because its parser needs about a hundred times the file's size in memory.
MAX_MARKDOWN_BYTES = 3_000_000
IDS_PER_QUERY = 900
COLUMNS = {
    "text": ["answer", "answers", "fact", "facts", "content", "body", "knowledge"],
    "title": ["question", "questions", "topic", "subject", "heading"],
    "pinned": ["pin"],
}
YES = {"yes", "y", "true", "1", "x"}
NO = {"no", "n", "false", "0", ""}


@dataclass(frozen=True)
class ImportedKnowledge:
    document: Document
    added: int
    kept: int
    removed: int

    def __str__(self) -> str:
        facts = "fact" if self.added == 1 else "facts"
        return f"{self.document.name}: {self.added:,} {facts} added, {self.kept:,} unchanged, {self.removed:,} removed."


def import_file(workspace_id: int, name: str, data: bytes, *, replace: bool = False) -> ImportedKnowledge:
    """All or nothing. A newer copy of a file adds what is new; only with `replace` may it remove what it now lacks."""
    if len(name) > MAX_FILE_NAME_CHARS:
        raise ValidationError(f"The file's name may have {MAX_FILE_NAME_CHARS} characters at most.")
    pins = {(passage.title, passage.text): passage.pinned for passage in read_passages(name, data)}
    with transaction.atomic():
        revision = next_revision(workspace_id).revision
        document, _ = Document.objects.update_or_create(workspace_id=workspace_id, name=name)
        rows = document.facts.values_list("pk", "title", "text", "pinned")
        stored = [(pk, (title, text), pinned) for pk, title, text, pinned in rows]
        gone = [pk for pk, words, _ in stored if words not in pins]
        if gone and not replace:
            raise ValidationError(
                f"{name} was imported before, and {len(gone):,} of its facts are not in this copy. "
                "Choose replace to remove them, or rename the file to keep both."
            )
        for facts in _in_batches(gone):
            facts.delete()
        for pin in (True, False):
            for facts in _in_batches([pk for pk, words, pinned in stored if pinned != pin and pins.get(words) is pin]):
                facts.update(pinned=pin)
        known = {words for _, words, _ in stored}
        new = [(*words, bool(pin)) for words, pin in pins.items() if words not in known]
        template = Fact(workspace_id=workspace_id, document=document, revision=revision)
        insert_rows(template, ["title", "text", "pinned"], new)
        queue_embedding(workspace_id)
    return ImportedKnowledge(document, added=len(new), kept=len(stored) - len(gone), removed=len(gone))


def read_passages(name: str, data: bytes) -> list[Passage]:
    reader = READERS.get(PurePath(name).suffix.lower())
    if reader is None:
        raise ValidationError(
            f"{name} is not a kind of file that can be read. Save it as one of: {', '.join(READERS)}."
        )
    passages = list(islice(reader(data), MAX_FILE_CHUNKS + 1))
    if len(passages) > MAX_FILE_CHUNKS:
        raise ValidationError(f"{name} has more than {MAX_FILE_CHUNKS:,} facts. Split it.")
    if not passages:
        raise ValidationError(f"{name} has no facts in it.")
    return passages


def _in_batches(fact_ids: Sequence[int]) -> Iterator[QuerySet[Fact]]:
    for start in range(0, len(fact_ids), IDS_PER_QUERY):
        yield Fact.objects.filter(pk__in=fact_ids[start : start + IDS_PER_QUERY])


def _lines_of(data: bytes) -> str:
    return "\n".join(line.rstrip() for line in decode(data).splitlines())


def _read_text(data: bytes) -> Iterator[Passage]:
    return map(Passage, chunk_text(_lines_of(data)))


def _read_markdown(data: bytes) -> Iterator[Passage]:
    if len(data) > MAX_MARKDOWN_BYTES:
        raise ValidationError(f"A Markdown file may have {MAX_MARKDOWN_BYTES // 1_000_000} MB at most. Split it.")
    return iter(chunk_markdown(_lines_of(data)))


def _read_sheet(data: bytes) -> Iterator[Passage]:
    problems = Problems()
    for row in read_rows(data, COLUMNS, required=["text"]):
        with problems.at(f"Line {row.line}"):
            yield from _passages_of(row.cells["text"], row.cells.get("title", ""), row.cells.get("pinned"))
    problems.raise_any()


def _passages_of(text: str, title: str, mark: str | None) -> list[Passage]:
    """A row is one fact, since somebody wrote it as one, unless it is too long to be."""
    if title and not text:
        raise ValidationError("it has a title or question but no text. Fill it in or remove the row.")
    if len(title) > MAX_TITLE_CHARS:
        raise ValidationError(f"a title or question may have {MAX_TITLE_CHARS:,} characters at most.")
    if mark is not None and mark.casefold() not in YES | NO:
        raise ValidationError(f"pinned must be yes or no, not “{mark[:40]}”.")
    pinned = None if mark is None else mark.casefold() in YES
    chunks = [text] if len(text) <= MAX_CHUNK_CHARS else chunk_text(text)
    return [Passage(chunk, title, pinned) for chunk in chunks if chunk]


READERS: dict[str, Callable[[bytes], Iterator[Passage]]] = {
    ".txt": _read_text,
    ".md": _read_markdown,
    ".markdown": _read_markdown,
    ".csv": _read_sheet,
    ".tsv": _read_sheet,
}
