from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from voicelab.storage.backups import write_backup
from voicelab.terminal import LabCommand


class Command(LabCommand):
    help = "Write every row and recording to one ZIP file. The Lab may keep running."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        if file.exists():
            raise CommandError(f"{file} already exists. Choose another name.")
        try:
            manifest = write_backup(file)
        except OSError as error:
            raise CommandError(f"Could not write {file}: {error.strerror or error}.") from error
        for name in manifest.missing_files:
            self.stderr.write(f"Not in storage, so not in the backup: {name!r}")
        self.stdout.write(f"Wrote {manifest.rows:,} rows and {manifest.files:,} files to {file}.")
        if manifest.unreadable_keys:
            self.stderr.write(
                f"{manifest.unreadable_keys} of the {manifest.saved_keys} saved keys cannot be read with this Lab's "
                "secret key. They are in the backup as they were, and only the secret key that saved them opens them."
            )
        elif manifest.saved_keys:
            self.stdout.write(
                "Saved keys stay encrypted. Keep SECRET_KEY, or the home's secret-key file, to read them."
            )
