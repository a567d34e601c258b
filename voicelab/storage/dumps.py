"""Every table's rows as lines of JSON that either kind of database can read back.

Django's own serializers build a model for each row and parse its JSON fields, which takes several times as long.
"""

import base64
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from django.apps.registry import Apps
from django.core.serializers.base import DeserializationError
from django.db import DEFAULT_DB_ALIAS, connection, connections, models

from voicelab.storage.secrets import DUMP_PREFIX, EncryptedTextField, encrypted_anew
from voicelab.storage.tables import as_text, tables_of

ROWS_A_LINE = 500

Field = models.Field[Any, Any]


def dumped_models(apps: Apps) -> list[type[models.Model]]:
    return [model for model in tables_of(apps) if model._meta.label != "sessions.Session"]


def dump_lines(apps: Apps) -> Iterator[str]:
    for model in dumped_models(apps):
        fields = model._meta.concrete_fields
        heading = {"model": model._meta.label, "fields": [field.name for field in fields]}
        rows = _rows(model, fields)
        while batch := list(islice(rows, ROWS_A_LINE)):
            # Ids, times and decimals become text that loses nothing.
            yield json.dumps({**heading, "rows": batch}, default=str) + "\n"


def load_lines(apps: Apps, lines: Iterable[str]) -> None:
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
    selected = [as_text(f) if isinstance(f, models.JSONField | EncryptedTextField) else f.attname for f in fields]
    binary = [at for at, field in enumerate(fields) if isinstance(field, models.BinaryField)]
    keys = [at for at, field in enumerate(fields) if isinstance(field, EncryptedTextField)]
    for row in map(list, model._base_manager.order_by("pk").values_list(*selected).iterator(ROWS_A_LINE)):
        for at in binary:
            row[at] = None if row[at] is None else base64.b64encode(row[at]).decode()
        for at in keys:
            row[at] = row[at] and DUMP_PREFIX + _renewed_if_readable(row[at])
        yield row


def _renewed_if_readable(ciphertext: str) -> str:
    """A key whose secret is lost stays as it is, since the secret may be found."""
    return encrypted_anew(ciphertext) or ciphertext


def _storable(field: Field, values: Sequence[Any]) -> Sequence[Any]:
    if isinstance(field, models.JSONField):
        return values
    if isinstance(field, EncryptedTextField):
        return [value and _renewed_if_readable(value.removeprefix(DUMP_PREFIX)) for value in values]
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
