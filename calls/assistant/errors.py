class ModelServerError(Exception):
    """A model server could not be reached or failed. The message says what to do."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class TurnConflict(Exception):
    """A request contradicts what its conversation already is."""
