"""Writing many rows in a short transaction.

On SQLite a writer locks out every other, a running call's journal included. The ORM spends ten times as long
building a row's SQL as the database spends storing it, and would do so while holding that lock.
"""

from collections.abc import Iterable, Sequence

from django.db import connection, models

# Few enough to be written well within a call's lease.
MAX_IMPORT_ROWS = 200_000


def insert_rows(
    template: models.Model,
    fields: Sequence[str],
    rows: Iterable[Sequence[str | int]],
    *,
    unique: Sequence[str] = (),
    update: Sequence[str] = (),
) -> None:
    """Insert a copy of the unsaved `template` for each row, whose values replace `fields`. JSON is given as text.

    A row that matches a stored one in the `unique` fields changes only that one's `update` fields.
    """
    meta, quote = template._meta, connection.ops.quote_name
    stored = {field.name: field for field in meta.fields if not field.primary_key}
    shared = [name for name in stored if name not in fields]
    shared_values = [
        stored[name].get_db_prep_save(stored[name].pre_save(template, True), connection) for name in shared
    ]

    def columns(names: Iterable[str], form: str = "{0}") -> str:
        return ", ".join(form.format(quote(str(stored[name].column))) for name in names)

    sql = f"INSERT INTO {quote(meta.db_table)} ({columns([*fields, *shared])}) VALUES ({columns(stored, '%s')})"
    if unique:
        action = f"UPDATE SET {columns(update, '{0} = excluded.{0}')}" if update else "NOTHING"
        sql += f" ON CONFLICT ({columns(unique)}) DO {action}"
    with connection.cursor() as cursor:
        cursor.executemany(sql, [(*row, *shared_values) for row in rows])
