import sqlite3
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.core.management.commands import migrate

from voicelab.runtime.processes.locks import owner_of, try_to_own
from voicelab.storage.embedded_database import keep_copy
from voicelab.storage.home import Home
from voicelab.storage.tables import applied_migrations, changing_schema, pending_migrations
from voicelab.terminal import LabCommand


class Command(LabCommand, migrate.Command):
    help = "Bring the database up to date, wholly or not at all. `up` does this for you."

    def handle(self, *args: Any, **options: Any) -> None:
        only_looking = options["plan"] or options["check_unapplied"]
        has_tables = bool(applied_migrations())
        with changing_schema():
            if has_tables and pending_migrations() and not only_looking:
                self._prepare_upgrade(Home(settings.VOICELAB_HOME))
            super().handle(*args, **options)

    def _prepare_upgrade(self, home: Home) -> None:
        # A Lab that is still starting is this version, on its way here. One that has started is an earlier one.
        if not home.starting_file.exists():
            with try_to_own(home, "an upgrade") as owned:
                if not owned:
                    raise CommandError(f"The database must be upgraded, but {owner_of(home)} is using it. Stop that.")
        try:
            copy = keep_copy()
        except (OSError, sqlite3.Error) as error:
            raise CommandError(
                f"Nothing was upgraded, because the database could not first be copied in {home.path}: {error}"
            ) from error
        if copy:
            notice = f"Upgrading the database. A copy is kept for a week, or until a contact is deleted: {copy}"
            self.stderr.write(notice, style_func=str)
