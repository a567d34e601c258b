"""Queries that someone supplies for a comparison."""

from collections.abc import Iterable
from pathlib import PurePath

from django.core.exceptions import ValidationError

from rerank.compare.outcome import Query
from voicelab.files.spreadsheets import is_code_fence, read_rows
from voicelab.files.text import decode

COLUMNS = {
    "query": ["queries", "question"],
    "label": ["expected", "relevant", "right question", "right answer", "answer", "title"],
}


def queries_from_lines(text: str) -> list[Query]:
    lines = (line.strip() for line in text.splitlines())
    return _gather((line, "") for line in lines if line and not is_code_fence(line))


def queries_from_file(name: str, data: bytes) -> list[Query]:
    """A .txt file has a query on each line. A sheet has a `query` column, and may have a `label` column."""
    is_text = PurePath(name).suffix.lower() == ".txt"
    queries = queries_from_lines(decode(data)) if is_text else _gather(_sheet_pairs(data))
    if not queries:
        raise ValidationError(f"{name} has no queries in it.")
    return queries


def _sheet_pairs(data: bytes) -> Iterable[tuple[str, str]]:
    for row in read_rows(data, COLUMNS, required=["query"]):
        if row.cells["query"]:
            yield row.cells["query"], row.cells.get("label", "")
        elif row.cells.get("label"):
            raise ValidationError(f"Line {row.line} has a label but no query.")


def _gather(pairs: Iterable[tuple[str, str]]) -> list[Query]:
    """A query on several rows is one query with several right answers."""
    labels: dict[str, dict[str, None]] = {}
    for text, label in pairs:
        labels.setdefault(text, {})[label] = None
    return [Query(text=text, labels=tuple(filter(None, its_labels))) for text, its_labels in labels.items()]
