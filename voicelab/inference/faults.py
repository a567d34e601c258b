"""Every way in which a model server can fail."""

from http import HTTPStatus

# How servers turn down a feature that a model lacks.
REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY, HTTPStatus.INTERNAL_SERVER_ERROR)


class ModelFault(Exception):
    """A model server did not do what was asked. The message is for whoever asked, and may quote the server.

    `cause` is the Lab's own wording alone, and is safe to keep where others read it. `said` is the server's, which may
    quote the text that it was sent.
    """

    def __init__(self, message: str, *, cause: str = "", said: str = "", status: int | None = None) -> None:
        super().__init__(message)
        self.cause, self.said, self.status = cause or message, said, status


class Unreachable(ModelFault):
    """No usable answer for now, which says nothing about the models that the server has."""


class TooSlow(Unreachable):
    pass


class Refused(ModelFault):
    """The server answered, and will answer the same way next time."""


class TooLong(Refused):
    pass
