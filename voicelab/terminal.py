"""Keeps users' text from steering the terminal that a command prints to."""

import re
from typing import Any

from django.core.management.base import BaseCommand, CommandError, OutputWrapper

_LINE_BREAKS = re.compile(r"[\t\n\r\u2028\u2029]+")
# Control characters, those that reorder the text around them, and those that UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(words: str) -> str:
    """File names and transcripts must not be able to steer the terminal, or pass for a line of its output."""
    return _UNPRINTABLE.sub("\ufffd", _LINE_BREAKS.sub(" ", words))


def _escaped(output: str) -> str:
    """JSON and TOML both read these escapes back, so output that is data loses nothing."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", output)


class _EscapingOutput(OutputWrapper):
    def write(self, msg: str = "", *args: Any, **kwargs: Any) -> None:  # type: ignore[override]
        super().write(_escaped(msg), *args, **kwargs)


class LabCommand(BaseCommand):
    """The base of every command. Nothing that it writes or raises can hold a control character."""

    def execute(self, *args: Any, **options: Any) -> Any:
        self.stdout = _EscapingOutput(options.pop("stdout", None) or self.stdout._out)
        self.stderr = _EscapingOutput(options.pop("stderr", None) or self.stderr._out)
        self.stderr.style_func = self.style.ERROR
        try:
            return super().execute(*args, **options)
        except CommandError as error:
            error.args = (_escaped(str(error)),)
            raise
