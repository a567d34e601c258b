"""CSV as spreadsheets save it: the one reader, and a writer whose cells cannot run as formulas."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from django.core.exceptions import ValidationError

from voicelab.files.text import decode

_HEADER_SEARCH_ROWS = 30
# Stands for a file of one column, whose commas separate nothing.
_NO_DELIMITER = "\x1f"
_DELIMITERS = (",", ";", "\t", "|")
_CODE_FENCE = re.compile(r"(?:`{3,}|~{3,}) ?\w*")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


@dataclass(frozen=True)
class Row:
    # The line of the file on which the row starts, for messages.
    line: int
    # Only the columns that the file has.
    cells: dict[str, str]


def read_rows(data: bytes, columns: Mapping[str, Sequence[str]], required: Collection[str]) -> Iterator[Row]:
    """The rows under the header, without empty ones. Raises ValidationError naming the line and the cause.

    `columns` maps each column's name to the other headings that it goes by. Columns that it lacks are ignored.
    """
    text = decode(data)
    names = {_fold(heading): name for name, others in columns.items() for heading in (name, *others)}
    delimiter, header_line, header = _find_header(text, names, required)
    positions = _positions(header, names)
    for line, cells in _records(text, delimiter):
        if line <= header_line or not any(cells) or cells == header or is_code_fence("".join(cells)):
            continue
        if any(cells[len(header) :]):
            raise ValidationError(
                f'Line {line} has more cells than the header. Put quotes around a cell that contains "{delimiter}".'
            )
        yield Row(line, {name: _unguard(cells[at]) if at < len(cells) else "" for name, at in positions.items()})


def is_code_fence(line: str) -> bool:
    """Text copied from a chat or a Markdown page comes between two of these."""
    return _CODE_FENCE.fullmatch(line) is not None


def _fold(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    # Spaces after a closing quote break the strict reader, so an unclosed quote is caught by a sentinel row instead.
    reader = csv.reader(io.StringIO(f"{text}\n\x00", newline=None), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if cells == ["\x00"]:
                return
            if cells and cells[-1].endswith("\x00"):
                raise csv.Error("a quote is never closed")
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValidationError(f"Line {line} cannot be read as CSV: {error}.") from None


def _find_header(text: str, names: Mapping[str, str], required: Collection[str]) -> tuple[str, int, list[str]]:
    """The delimiter and the early row that together name the most columns."""
    best, best_rank = None, 0
    for delimiter in _DELIMITERS:
        # Under the wrong delimiter, quotes fall in odd places.
        with suppress(ValidationError):
            for line, cells in islice(_records(text, delimiter), _HEADER_SEARCH_ROWS):
                found = {names[heading] for heading in map(_fold, cells) if heading in names}
                rank = 2 * len(found) + (len(cells) > 1)
                if found and found >= set(required) and rank > best_rank:
                    best, best_rank = (delimiter if len(cells) > 1 else _NO_DELIMITER, line, cells), rank
    if best is None:
        raise ValidationError(
            f"No header row was found. It must name the column {' and '.join(required)}; "
            f"the columns read are {', '.join(dict.fromkeys(names.values()))}."
        )
    return best


def _positions(header: Sequence[str], names: Mapping[str, str]) -> dict[str, int]:
    positions: dict[str, int] = {}
    headings = set(map(_fold, header))
    for position, heading in enumerate(header):
        name = names.get(_fold(heading))
        if name and _fold(name) != _fold(heading) and _fold(name) in headings:
            # A column under its own name wins over one under another heading.
            continue
        if name in positions:
            raise ValidationError(
                f'The columns "{header[positions[name]]}" and "{heading}" could both be the {name}. Rename one.'
            )
        if name:
            positions[name] = position
    return positions


def guard(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets the apostrophe that keeps it text."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell


def _unguard(cell: str) -> str:
    if cell.startswith('="') and cell.endswith('"'):
        return cell[2:-1]
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def write_rows(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Lines of CSV, for a file or a StreamingHttpResponse. The byte order mark tells Excel that it is UTF-8."""
    yield "\ufeff" + _csv_line(header)
    yield from map(_csv_line, rows)


def _csv_line(cells: Sequence[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(guard, cells))
    return line.getvalue()
