import logging
import re
import threading

from cachetools import TTLCache

CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
QUIET_AFTER_A_WARNING_S = 30


class OneLineFormatter(logging.Formatter):
    """Escapes control characters, so that a name or transcript can neither forge a line nor drive a terminal."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], super().formatMessage(record))


class RepeatFilter(logging.Filter):
    """During an outage every request gives the same warning. One in a while is enough."""

    def __init__(self) -> None:
        super().__init__()
        self._recent: TTLCache[str, logging.LogRecord] = TTLCache(1000, QUIET_AFTER_A_WARNING_S)
        self._lock = threading.Lock()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno != logging.WARNING or record.exc_info:
            return True
        with self._lock:
            return self._recent.setdefault(record.getMessage(), record) is record


def is_not_a_health_check(record: logging.LogRecord) -> bool:
    """A 503 from a health check is an answer, and would otherwise be logged on every poll."""
    path = getattr(getattr(record, "request", None), "path", "")
    return not (path.startswith("/healthz") and getattr(record, "status_code", None) == 503)
