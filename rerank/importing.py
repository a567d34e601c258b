"""Knowledge from a file: text, Markdown, or CSV as spreadsheets save it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePath

from django.core.exceptions import ValidationError
from django.db import transaction

from rerank.chunking import Passage, chunk_markdown, chunk_text
from rerank.models import MAX_CHUNK_CHARS, MAX_FILE_NAME_CHARS, MAX_TITLE_CHARS, Document, Fact
from rerank.space import next_revision, queue_embedding
from voicelab.profiles.problems import Problems
from voicelab.profiles.spreadsheets import decode, read_rows

MAX_FILE_CHUNKS = 100_000
# Lower than for other files, because its parser needs about a hundred times the file's size in memory.
MAX_MARKDOWN_BYTES = 3_000_000
WRITE_BATCH = 500
COLUMNS = {
    "text": ["answer", "answers", "fact", "facts", "content", "body", "knowledge"],
    "title": ["question", "questions", "topic", "subject", "heading"],
    "pinned": ["pin"],
}
YES = {"yes", "y", "true", "1", "x"}
NO = {"no", "n", "false", "0", ""}


@dataclass(frozen=True)
class Imported:
    document: Document
    added: int
    kept: int
    removed: int

    def __str__(self) -> str:
        return f"{self.document.name}: {self.added:,} facts added, {self.kept:,} unchanged, {self.removed:,} removed."


def import_file(workspace_id: int, name: str, data: bytes, *, replace: bool = False) -> Imported:
    """All or nothing. A newer copy of a file adds what is new; only with `replace` may it remove what it now lacks."""
    if len(name) > MAX_FILE_NAME_CHARS:
        raise ValidationError(f"The file's name may have {MAX_FILE_NAME_CHARS} characters at most.")
    passages = read_passages(name, data)
    with transaction.atomic():
        revision = next_revision(workspace_id).revision
        document, _ = Document.objects.update_or_create(workspace_id=workspace_id, name=name)
        stored = document.facts.values_list("pk", "text", "title", "pinned")
        known = {pk: Passage(text, title, pinned) for pk, text, title, pinned in stored}
        in_file, in_lab = {_words(passage): passage for passage in passages}, set(map(_words, known.values()))
        gone = [pk for pk, passage in known.items() if _words(passage) not in in_file]
        if gone and not replace:
            raise ValidationError(
                f"{name} was imported before, and {len(gone):,} of its facts are not in this copy. "
                "Choose replace to remove them, or rename the file to keep both."
            )
        for start in range(0, len(gone), WRITE_BATCH):
            Fact.objects.filter(pk__in=gone[start : start + WRITE_BATCH]).delete()
        for pk, passage in known.items():
            pinned = in_file.get(_words(passage), passage).pinned
            if pinned is not None and pinned != passage.pinned:
                Fact.objects.filter(pk=pk).update(pinned=pinned)
        new = [passage for words, passage in in_file.items() if words not in in_lab]
        facts = (
            Fact(
                workspace_id=workspace_id,
                document_id=document.pk,
                revision=revision,
                text=passage.text,
                title=passage.title,
                pinned=bool(passage.pinned),
            )
            for passage in new
        )
        while batch := list(islice(facts, WRITE_BATCH)):
            Fact.objects.bulk_create(batch)
        queue_embedding(workspace_id)
    return Imported(document, added=len(new), kept=len(known) - len(gone), removed=len(gone))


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


def _words(passage: Passage) -> tuple[str, str]:
    return passage.title, passage.text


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
