"""What is taken out of a report's text before it leaves the Lab. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import regex
from text_to_num import alpha2digit

from calls.checks.terms import NUMBER_LANGUAGES
from calls.search.words import as_indexed

CANNOT_PROMISE = (
    "Masking works by pattern. It hides numbers, email addresses, spelt words and the saved contact's name. It cannot "
    "promise to hide other names, streets, matters of health, or anything misheard or spelt out in another language, "
    "and it never touches audio. Read the report before you pass it on."
)
# The fields of a report that hold somebody's own words. In the others, a number is usually the Lab's measurement.
SPOKEN_FIELDS = {"text", "heard", "lost", "missing_words", "quotes", "arguments", "result", "subject", "label"}
# These hold the Lab's own terms, which a name or a host might happen to spell.
FIXED_FIELDS = {
    *("kind", "code", "verdict", "outcome", "speaker", "judged_by", "type", "key", "platform", "reported_by"),
    *("caller_channel", "caller", "chosen_by", "source", "engine"),
}
_FILE_ENDINGS = "wav|mp3|flac|ogg|opus|m4a|aac|webm|mp4|zip|jsonl?|ya?ml|toml|csv|txt|md|pdf|py|js|onnx|gguf|bin|log"
_HOST_ENDINGS = "local|internal|lan|svc|com|net|org|io|ai|dev|app|cloud"
_MACHINE_OR_FILE = regex.compile(
    rf"""
    \b[a-z][a-z0-9+.-]{{1,30}}://[^\s"'”<>]*[^\s"'”<>.,;:)] | \b(?:sips?|vapi|retell|elevenlabs):[^\s"'”<>]*[\w]
    | (?<![\w/.:])(?:~|\.{{1,2}})?(?:/[\w.@+-]+){{2,}} | \b[A-Z]:\\\S+
    | (?<![\w./\\-])[\w./\\-]+\.(?:{_FILE_ENDINGS})\b
    | \b\d{{1,3}}(?:\.\d{{1,3}}){{3}}(?::\d+)?\b | \[[0-9a-f]*:[0-9a-f:]*:[0-9a-f]*\](?::\d+)?
    | (?<![\w.@-])(?:[a-z][\w.-]*:\d{{2,5}}|localhost|(?:[\w-]+\.)+(?:{_HOST_ENDINGS}))\b
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_EMAIL = regex.compile(
    r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
    r"|\b\w+(?:(?:\.| dot | underscore | dash )\w+){0,5} at \w+(?:(?:\.| dot )[a-z]{2,}){1,3}\b",
    regex.IGNORECASE,
)
_SPELT = regex.compile(r"\b\p{L}(?:[-., ]{1,2}\p{L}\b){2,}")
_ANY_NUMBER = regex.compile(r"[+(]?\b\w*\d\w*(?:[-.,/:() ]{1,2}\w*\d\w*)*")
_LONG_NUMBER = regex.compile(
    r"[+(]?(?<![\d.,])\b\d(?:[-() ]{0,2}\d){4,}+(?![.,]\d| ?(?:ms|s|%|dB|k?Hz|characters|tokens|calls?)(?!\w))"
)
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_QUOTED = regex.compile(r'“[^”]*”|"[^"]*"')


@dataclass(frozen=True)
class Masker:
    # Without it, only the names of files and machines go.
    masks_people: bool
    # Known names of files and machines, and of people.
    places: Sequence[str] = ()
    people: Sequence[str] = ()
    language: str = "en"

    def prose(self, text: str) -> str:
        """The Lab's own sentences, which may quote somebody."""
        text = self._without_places(self._without_contacts(text))
        if not self.masks_people:
            return text
        return _LONG_NUMBER.sub("[number]", _QUOTED.sub(lambda quoted: self.speech(quoted[0]), text))

    def speech(self, text: str) -> str:
        text = self._without_places(self._without_contacts(text))
        if not self.masks_people:
            return text
        for language in dict.fromkeys((self.language, "en")):
            if language in NUMBER_LANGUAGES:
                text = alpha2digit(text, language, 0)
        return _SPELT.sub("[spelt]", _ANY_NUMBER.sub("[number]", text))

    def throughout(self, value: Any, *, is_spoken: bool = False) -> Any:
        """A copy of some JSON with every text in it masked."""
        if isinstance(value, dict):
            # A check's evidence quotes the call freely, and a limit holds only the Lab's own figures.
            spoken = SPOKEN_FIELDS | {"evidence"} if "passed" in value else SPOKEN_FIELDS
            fields = set() if value.get("kind") in ("limit", "completed") else spoken
            return {
                key: item if key in FIXED_FIELDS else self.throughout(item, is_spoken=key in fields)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self.throughout(item, is_spoken=is_spoken) for item in value]
        return (self.speech if is_spoken else self.prose)(value) if isinstance(value, str) else value

    def _without_contacts(self, text: str) -> str:
        if not self.masks_people:
            return text
        names = {f" {as_indexed(part)} " for person in self.people for part in _WORD.findall(person) if len(part) > 1}

        def masked(word: "regex.Match[str]") -> str:
            """As a search would find it: whatever its accents, and inside a script that has no spaces."""
            plain = f" {as_indexed(word[0])} "
            return "[name]" if any(name in plain for name in names) else word[0]

        text = _EMAIL.sub("[email]", text)
        return _WORD.sub(masked, text) if names else text

    def _without_places(self, text: str) -> str:
        text, places = _MACHINE_OR_FILE.sub("[left out]", text), list(filter(None, self.places))
        return regex.sub(r"(?i)(?<!\w)\L<places>(?!\w)", "[left out]", text, places=places) if places else text
