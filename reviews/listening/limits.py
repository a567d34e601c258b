"""What a recording may be, and the error for one that is not."""

MAX_DURATION_S = 4 * 3600
MAX_FILE_BYTES = 2 * 1024**3


class UnreadableAudio(ValueError):
    """The message names the file and the cause."""
