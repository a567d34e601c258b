"""What a recording may be, and the error for one that is not."""

from pathlib import Path

MAX_DURATION_S = 4 * 3600
MAX_FILE_BYTES = 2 * 1024**3


class UnreadableAudio(ValueError):
    """Reads as "call.wav: the file is empty." or, without a path, as "The file is empty." """

    def __init__(self, cause: str, path: Path | None = None) -> None:
        super().__init__(cause, path)
        self.cause, self.path = cause, path

    def __str__(self) -> str:
        return f"{self.path.name}: {self.cause}." if self.path else f"{self.cause[0].upper()}{self.cause[1:]}."


class AudioTooLong(UnreadableAudio):
    pass
