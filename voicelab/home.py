"""The folder in which a Lab keeps its data. Reading it creates nothing."""

import os
import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path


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
    def media(self) -> Path:
        return self.path / "media"

    @property
    def run(self) -> Path:
        """Locks, queues and addresses of running processes: nothing worth a backup."""
        return self.path / "run"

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
        """Make the folder, private to its owner, and a random secret key. Safe to repeat and to race."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.run.mkdir(mode=0o700, exist_ok=True)
        if self.secret_key_file.exists():
            return
        with tempfile.NamedTemporaryFile("w", dir=self.run) as candidate:
            candidate.write(secrets.token_urlsafe(50))
            candidate.flush()
            os.fsync(candidate.fileno())
            try:
                # A link appears whole or not at all, and never replaces the key of whoever won the race.
                os.link(candidate.name, self.secret_key_file)
            except FileExistsError:
                return


def read_note(path: Path) -> str:
    """The text of a one-line file, or "" if there is none."""
    try:
        return path.read_text().strip()
    except (FileNotFoundError, NotADirectoryError):
        return ""
