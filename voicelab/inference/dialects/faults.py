class ModelFault(Exception):
    """A model server did not do what was asked.

    The message is the Lab's own wording and is safe to store. `said` is the server's, which may quote the text that it
    was sent, so it is shown only where the Lab chose that text itself.
    """

    def __init__(self, message: str, *, said: str = "") -> None:
        super().__init__(message)
        self.said = said


class Unreachable(ModelFault):
    """No usable answer for now, which says nothing about the models that the server has."""


class TooSlow(Unreachable):
    pass


class Refused(ModelFault):
    """The server answered, and will answer the same way next time."""


class TooLong(Refused):
    pass
