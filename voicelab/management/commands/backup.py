from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from voicelab.backups import write_backup
from voicelab.first_run import pending_migrations
from voicelab.terminal import LabCommand


class Command(LabCommand):
    help = "Write every row and recording to one ZIP file. The Lab may keep running."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        if file.exists():
            raise CommandError(f"{file} already exists. Choose another name.")
        if pending_migrations():
            raise CommandError(
                "This database is empty or out of date. "
                f"Check DATABASE_URL and VOICELAB_HOME ({settings.VOICELAB_HOME}), or run `voicelab migrate`."
            )
        try:
            manifest = write_backup(file)
        except OSError as error:
            raise CommandError(f"Could not write {file}: {error.strerror}.") from error
        for name in manifest.missing_files:
            self.stderr.write(f"Not in storage, so not in the backup: {name!r}")
        self.stdout.write(f"Wrote {manifest.rows:,} rows and {manifest.files:,} files to {file}.")
        if manifest.saved_keys:
            self.stdout.write(
                "Saved keys stay encrypted. Keep SECRET_KEY, or the home's secret-key file, to read them."
            )
