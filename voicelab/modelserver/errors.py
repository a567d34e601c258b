class ServingError(Exception):
    """A failure whose message is meant for the user, with the fields of OpenAI's error object."""

    status = 400

    def __init__(self, message: str, *, code: str = "invalid_value", param: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.param = param


class RequestRefused(ServingError):
    """The request cannot be served as it stands."""


class Forbidden(RequestRefused):
    status = 403


class UnknownModel(RequestRefused):
    status = 404


class TooLarge(RequestRefused):
    status = 413


class ModelUnavailable(ServingError):
    """A model could not be downloaded, converted or loaded."""

    status = 503

    def __init__(self, message: str) -> None:
        super().__init__(message, code="model_unavailable")
