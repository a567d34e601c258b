"""What a recording may be, and the error for one that is not."""

from pathlib import Path

MAX_DURATION_S = 4 * 3600
MAX_FILE_BYTES = 2 * 1024**3


class UnreadableAudio(ValueError):
    """Reads as "call.wav: the file is empty." """

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"{self.path.name}: {self.cause}."
