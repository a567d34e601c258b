import zlib
from argparse import ArgumentParser
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from django.core.exceptions import SuspiciousFileOperation
from django.core.management import CommandError
from django.core.serializers.base import DeserializationError
from pydantic import ValidationError

from voicelab.storage.backups import restore_backup
from voicelab.terminal import LabCommand


class Command(LabCommand):
    help = "Load a backup into an empty Lab, on either kind of database and storage."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--without-keys", action="store_true", help="drop keys saved under another SECRET_KEY")

    def handle(self, *, file: Path, without_keys: bool, **options: Any) -> None:
        try:
            manifest = restore_backup(file, without_keys=without_keys)
        except OSError as error:
            raise CommandError(str(error)) from error
        except (
            BadZipFile,
            zlib.error,
            KeyError,
            ValidationError,
            DeserializationError,
            SuspiciousFileOperation,
        ) as error:
            raise CommandError(f"{file} is damaged, or was not written by `voicelab backup`: {error}") from error
        self.stdout.write(f"Restored {manifest.rows:,} rows and {manifest.files:,} files.")
