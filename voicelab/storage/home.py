"""The folder in which a Lab keeps its data. Reading it creates nothing."""

import errno
import fcntl
import os
import secrets
import sqlite3
import stat
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from platformdirs import user_data_path

from voicelab.storage.scratch import whole_file

COPY_KEPT_FOR, DOWNLOAD_KEPT_FOR = timedelta(weeks=1), timedelta(hours=1)


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def from_environment(cls) -> "Home":
        return cls(Path(os.environ.get("VOICELAB_HOME") or user_data_path("voicelab")).expanduser().resolve())

    @property
    def database(self) -> Path:
        return self.path / "voicelab.sqlite3"

    @property
    def copy_before_upgrade(self) -> Path:
        return self.path / "before-upgrade.sqlite3"

    @property
    def media(self) -> Path:
        return self.path / "media"

    @property
    def downloads(self) -> Path:
        """Recordings that a command fetched from a bucket. Deleting a call cannot reach them, so they expire."""
        return self.path / "downloads"

    @property
    def run(self) -> Path:
        """Locks, queues and addresses of running processes: nothing worth a backup."""
        return self.path / "run"

    @property
    def scratch(self) -> Path:
        return self.run / "scratch"

    @property
    def secret_key_file(self) -> Path:
        return self.path / "secret-key"

    @property
    def model_server_file(self) -> Path:
        return self.run / "model-server-url"

    @property
    def starting_file(self) -> Path:
        """Exists while the Lab's processes are up but its first data is not yet loaded."""
        return self.run / "starting"

    def secret_key(self) -> str:
        return read_note(self.secret_key_file)

    def create(self) -> None:
        """Make what a Lab needs here, for its owner alone, and a random secret key. Safe to repeat and to race.

        Raises OSError if any of it cannot be used.
        """
        for folder in (self.path, self.run, self.scratch):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _require_writable(self.run)
        with (self.run / "create.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not self.secret_key():
                with whole_file(self.secret_key_file) as partial:
                    partial.write_text(secrets.token_urlsafe(50))
            if not os.environ.get("STORAGE_URL"):
                self.media.mkdir(mode=0o700, exist_ok=True)
                _require_writable(self.media)
            if not os.environ.get("DATABASE_URL"):
                self._create_database()
        # The folder itself may be one that the user keeps other things in.
        database_files = self.path.glob(f"{self.database.name}*")
        for path in (self.run, self.media, self.downloads, self.secret_key_file, *database_files):
            with suppress(FileNotFoundError, PermissionError):
                if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
                    path.chmod(mode & ~0o077)
        self.erase_expired_copies()

    def _create_database(self) -> None:
        _require_writable(self.path)  # SQLite keeps its log beside the file.
        if not self.database.exists():
            self.database.touch(mode=0o600)
            # Two commands that both switched a new file to this mode would fail at once, instead of taking turns.
            with closing(sqlite3.connect(self.database)) as database:
                database.execute("PRAGMA journal_mode=WAL")
        _require_writable(self.database)

    def erase_expired_copies(self) -> None:
        # The folder may be one of the user's own, so only what is named for a call goes.
        downloads = self.downloads.glob("????????-????-????-????-????????????.*")
        copies = {self.copy_before_upgrade: COPY_KEPT_FOR} | dict.fromkeys(downloads, DOWNLOAD_KEPT_FOR)
        for copy, kept_for in copies.items():
            with suppress(FileNotFoundError):
                if time.time() - copy.stat().st_mtime > kept_for.total_seconds():
                    copy.unlink()


def _require_writable(path: Path) -> None:
    if not os.access(path, os.R_OK | os.W_OK):
        raise PermissionError(errno.EACCES, "It is read-only", str(path))


def read_note(path: Path) -> str:
    """The text of a one-line file, or "" if there is none."""
    try:
        return path.read_text().strip()
    except (FileNotFoundError, NotADirectoryError):
        return ""
