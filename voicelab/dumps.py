"""Every table's rows as lines of JSON that either kind of database can read back.

Django's own serializers build a model for each row and parse its JSON fields, which takes several times as long.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from django.apps import apps
from django.contrib.sessions.models import Session
from django.core.serializers.base import DeserializationError
from django.db import DEFAULT_DB_ALIAS, connection, connections, models
from django.db.models.functions import Cast

from voicelab.secrets import EncryptedTextField

ROWS_A_LINE = 500

Field = models.Field[Any, Any]


def dumped_models() -> list[type[models.Model]]:
    every = apps.get_models(include_auto_created=True)
    return [model for model in every if not model._meta.proxy and model is not Session]


def dump_lines() -> Iterator[str]:
    for model in dumped_models():
        fields = model._meta.concrete_fields
        heading = {"model": model._meta.label, "fields": [field.name for field in fields]}
        rows = _rows(model, fields)
        while batch := list(islice(rows, ROWS_A_LINE)):
            # Ids, times and decimals become text that loses nothing.
            yield json.dumps({**heading, "rows": batch}, default=str) + "\n"


def load_lines(lines: Iterable[str]) -> None:
    """Call it in a transaction: rows may point at others that come later."""
    for line in lines:
        try:
            batch = json.loads(line)
        except ValueError as error:
            raise DeserializationError("A line of its rows is not JSON.") from error
        meta = apps.get_model(batch["model"])._meta
        by_name = {field.name: field for field in meta.concrete_fields}
        fields = [by_name[name] for name in batch["fields"]]
        columns = map(_storable, fields, zip(*batch["rows"], strict=True))
        _insert(meta.db_table, fields, zip(*columns, strict=True))


def _rows(model: type[models.Model], fields: Sequence[Field]) -> Iterator[list[Any]]:
    selected = [Cast(f.name, models.TextField()) if isinstance(f, models.JSONField) else f.attname for f in fields]
    encoded = [(at, f) for at, f in enumerate(fields) if isinstance(f, models.BinaryField | EncryptedTextField)]
    for row in map(list, model._base_manager.order_by("pk").values_list(*selected).iterator(ROWS_A_LINE)):
        for at, field in encoded:
            if row[at] is not None:
                row[at] = field.value_to_string(model(**{field.attname: row[at]}))
        yield row


def _storable(field: Field, values: Sequence[Any]) -> Sequence[Any]:
    if isinstance(field, models.JSONField):
        return values
    database = connections[DEFAULT_DB_ALIAS]  # Going through `connection` would cost more than the conversion.
    prepared = {value: field.get_db_prep_save(field.to_python(value), database) for value in set(values) - {None}}
    return [prepared.get(value) for value in values]


def _insert(table: str, fields: Sequence[Field], rows: Iterable[Sequence[Any]]) -> None:
    quote = connection.ops.quote_name
    target = f"{quote(table)} ({', '.join(quote(str(field.column)) for field in fields)})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(fields))})", list(rows))
