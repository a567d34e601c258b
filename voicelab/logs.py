import logging
import re

CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class OneLineFormatter(logging.Formatter):
    """Escapes control characters, so that a name or transcript can neither forge a line nor drive a terminal."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], super().formatMessage(record))


def is_not_a_health_check(record: logging.LogRecord) -> bool:
    """A 503 from a health check is an answer, and would otherwise be logged on every poll."""
    path = getattr(getattr(record, "request", None), "path", "")
    return not (path.startswith("/healthz") and getattr(record, "status_code", None) == 503)
