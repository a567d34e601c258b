"""What a delete page says. Django's own would load every row that goes, down to each call's events."""

from typing import Any

from django.db.models import FileField, Model, QuerySet
from django.utils.text import capfirst

from voicelab.storage.dependants import fallout_of

NAMES_LISTED = 5


def describe_deletion(chosen: QuerySet[Any]) -> tuple[list[str], dict[str, int], list[str]]:
    """Lines that name what goes and what loses a link, the count of each kind that goes, and what forbids it."""
    fallout = fallout_of(chosen)
    lines = [str(row) for row in chosen]
    counts: dict[str, int] = {}
    for model, rows in fallout.deleted.items():
        if not (count := rows.count()):
            continue
        counts[_kind(model)] = counts.get(_kind(model), 0) + count
        if model is not chosen.model and (names := _names(rows, count)):
            lines.append(f"{capfirst(_kind(model))}: {names}")
        for name in (field.name for field in model._meta.fields if isinstance(field, FileField)):
            if files := rows.exclude(**{name: ""}).count():
                counts[f"stored files of {_kind(model)}"] = files
    for rows, link in fallout.unlinked:
        if count := rows.count():
            names = _names(rows, count) or f"{count:,}"
            lines.append(f"{capfirst(_kind(rows.model))} that stay, but lose their link to the {link}: {names}")
    protected = [f"{capfirst(rows.model._meta.verbose_name)}: {row}" for rows in fallout.protected for row in rows[:20]]
    return lines, counts, protected


def _kind(model: type[Model]) -> str:
    return str(model._meta.verbose_name_plural)


def _names(rows: QuerySet[Any], count: int) -> str:
    """The first few by name, where they have one."""
    fields = {field.name for field in rows.model._meta.fields}
    column = next((name for name in ("name", "label", "title") if name in fields), None)
    names = [*filter(None, rows.order_by().values_list(column, flat=True)[:NAMES_LISTED])] if column else []
    if not names:
        return ""
    return ", ".join(names) + (f" and {count - len(names):,} more" if count > len(names) else "")
