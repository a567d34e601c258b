"""What can go wrong with a platform. Each message names the cause, and holds no key and no signed link."""


class PlatformFault(Exception):
    """The platform answered, and this one request cannot succeed as it is."""

    retry_after_s: float = 60


class NotOnPlatform(PlatformFault):
    pass


class PlatformFailed(PlatformFault):
    """A fault of its own, which may pass."""


class NoConnection(PlatformFault):
    """No other request would fare better for now."""


class NeedsSetUp(NoConnection):
    """Only a person can mend it."""

    retry_after_s = 300


class Throttled(NoConnection):
    def __init__(self, message: str, retry_after_s: float) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s
