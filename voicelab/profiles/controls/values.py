"""The values that a control may allow. Each kind checks typed values, reads typed-in text and describes itself."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass

from voicelab.directory.language_names import language_code

Value = bool | int | float | str

# No database stores a NUL or half of a surrogate pair, and neither can be spoken.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class Allowed(ABC):
    @abstractmethod
    def check(self, value: object) -> Value:
        """Return the value in its stored form, or raise ValueError."""

    def read(self, text: str) -> object:
        """Convert what a person typed, leaving what cannot be converted for `check` to refuse."""
        return text

    @abstractmethod
    def describe(self) -> str: ...


@dataclass(frozen=True)
class Between(Allowed):
    low: float
    high: float
    unit: str = ""
    whole: bool = True
    slider_step: float = 1

    def check(self, value: object) -> Value:
        if isinstance(value, bool) or not isinstance(value, int | float) or not self.low <= value <= self.high:
            raise ValueError
        if self.whole and value != int(value):
            raise ValueError
        return int(value) if self.whole else float(value)

    def read(self, text: str) -> object:
        for number_type in (int, float):
            try:
                return number_type(text)
            except ValueError:
                continue
        return text

    def describe(self) -> str:
        return (
            f"{'a whole number' if self.whole else 'a number'} from {self.low:g} to {self.high:g} {self.unit}".strip()
        )


@dataclass(frozen=True)
class Flag(Allowed):
    def check(self, value: object) -> Value:
        if not isinstance(value, bool):
            raise ValueError
        return value

    def read(self, text: str) -> object:
        word = text.strip().lower()
        if word in ("true", "on", "yes", "1"):
            return True
        return False if word in ("false", "off", "no", "0") else text

    def describe(self) -> str:
        return "true or false"


@dataclass(frozen=True)
class OneOf(Allowed):
    options: tuple[str, ...]

    def check(self, value: object) -> Value:
        if not isinstance(value, str) or value.strip().lower() not in self.options:
            raise ValueError
        return value.strip().lower()

    def describe(self) -> str:
        return "one of " + ", ".join(option or '""' for option in self.options)


@dataclass(frozen=True)
class Text(Allowed):
    max_chars: int
    multiline: bool = False

    def check(self, value: object) -> Value:
        if not isinstance(value, str) or UNSTORABLE.search(value):
            raise ValueError
        # Browsers post CRLF, which would otherwise count as an edit and cost a character a line.
        text = "\n".join(value.splitlines()).strip() if self.multiline else " ".join(value.split())
        if len(text) > self.max_chars:
            raise ValueError
        return text

    def describe(self) -> str:
        return f"text of up to {self.max_chars:,} characters"


@dataclass(frozen=True)
class LanguageCode(Allowed):
    def check(self, value: object) -> Value:
        if not isinstance(value, str):
            raise ValueError
        return language_code(value) if value.strip() else ""

    def describe(self) -> str:
        return 'a language\'s ISO 639 code or English name, such as hi or Hindi, or ""'
