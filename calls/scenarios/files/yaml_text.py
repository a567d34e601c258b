"""YAML in which every scalar is text, and every mistake has a line."""

import difflib
import io
import re
from collections.abc import Iterator
from typing import Any, TypeVar

import pydantic
from django.core.exceptions import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from voicelab.files.problems import MAX_PROBLEMS
from voicelab.web.parsers import UNSTORABLE_CHARACTERS

Shape = TypeVar("Shape")
Place = tuple[str | int, ...]

MOST_CHARS = 300_000
# Counted with every alias written out.
MOST_VALUES = 20_000
DEEPEST = 20
# `null` means nothing under these keys. Anywhere else it is a word.
OPTIONAL_VALUE = re.compile(r"(min|max)_\w+|\w+_(db|ms|hours)|voice|speed|heard|transferred|ended_by_agent")
QUOTE_IT = "Put text in quotes if it holds “: ” or begins with a sign, and indent with spaces."
CURES = {
    "tuple_type": "Must be a list: begin each item with “- ”",
    "dict_type": "Must be lines of “name: value”",
    "model_type": "Must be lines of “name: value”",
    "string_type": "Must be text. If it holds “: ” or brackets, put it in quotes",
    "bool_parsing": "Must be true or false",
    "float_parsing": "Must be a number, such as 1.5, without a unit",
    "int_parsing": "Must be a whole number, without a unit",
}


class YamlText:
    """Raises ValidationError. `source` is the file's name, or empty for a form's field."""

    def __init__(self, text: str, source: str = "") -> None:
        self._source, self._lines = source, dict[Place, int]()
        self._values = 0
        if len(text) > MOST_CHARS:
            raise self.mistake(1, f"It is over the limit of {MOST_CHARS:,} characters. Split it.")
        try:
            root = YAML(typ="base", pure=True).compose(text)
        except MarkedYAMLError as error:
            is_unclosed = error.context_mark and re.search("flow|quoted|simple key", error.context or "")
            mark = error.context_mark if is_unclosed else error.problem_mark
            cure = "Keep one to a file." if "single document" in (error.context or "") else QUOTE_IT
            if text.startswith("```"):
                cure = "Remove the lines of backticks."
            elif re.search(r"(?m)(?:^ *|[:-])\xa0", text):
                cure = "Replace its non-breaking spaces with ordinary ones."
            problem = ", ".join(filter(None, (error.context, error.problem)))
            raise self.mistake(mark.line + 1, f"This is not valid YAML: {problem}. {cure}") from None
        except (YAMLError, RecursionError, ValueError, AssertionError) as error:
            line = text.count("\n", 0, getattr(error, "position", 0)) + 1
            raise self.mistake(line, "This is not valid YAML. Remove control characters and deep nesting.") from None
        self.data: Any = {} if root is None else self._plain(root, ())

    def read_as(self, kind: type[Shape]) -> Shape:
        adapter = pydantic.TypeAdapter(kind)
        try:
            return adapter.validate_python(self.data)
        except pydantic.ValidationError as error:
            # A list whose only item is wrong is also reported as too short.
            faults = [fault for fault in error.errors() if not (fault["type"] == "too_short" and fault["input"])]
            faults.sort(key=lambda fault: self.line_of(fault["loc"]))
            schema = adapter.json_schema()
            mistakes = [self.mistake(self.line_of(f["loc"]), _in_words(f, schema)) for f in faults[:MAX_PROBLEMS]]
            raise ValidationError(mistakes) from None

    def line_of(self, place: Place) -> int:
        return next((self._lines[place[:n]] for n in range(len(place), 0, -1) if place[:n] in self._lines), 1)

    def mistake(self, line: int, words: str) -> ValidationError:
        return ValidationError(f"{self._source}, line {line}: {words}" if self._source else f"Line {line}: {words}")

    def _plain(self, node: Node, place: Place) -> Any:
        line = node.start_mark.line + 1
        self._lines.setdefault(place, line)
        self._values += 1
        if self._values > MOST_VALUES or len(place) > DEEPEST:
            raise self.mistake(line, f"It has over {MOST_VALUES:,} values, or is nested over {DEEPEST} deep. Split it.")
        if isinstance(node, MappingNode):
            return self._mapping(node, place)
        if isinstance(node, SequenceNode):
            for before, after in zip(node.value, node.value[1:], strict=False):
                is_split = after.start_mark.index - before.end_mark.index == 1 and node.flow_style
                if is_split and re.fullmatch(r".*\d,\d{3}\b.*", f"{before.value},{after.value}") and not after.style:
                    raise self.mistake(line, f"A comma splits {before.value},{after.value} in two. Put it in quotes.")
            return [self._plain(item, (*place, index)) for index, item in enumerate(node.value)]
        if UNSTORABLE_CHARACTERS.search(node.value):
            raise self.mistake(line, "It holds a null character or half of a surrogate pair. Remove it.")
        is_null = not getattr(node, "style", None) and node.value in ("", "~", "null")
        return None if is_null and place and OPTIONAL_VALUE.fullmatch(str(place[-1])) else node.value

    def _mapping(self, node: MappingNode, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, ScalarNode) or UNSTORABLE_CHARACTERS.search(key.value):
                raise self.mistake(line, f"A name must be plain text. {QUOTE_IT}")
            if key.value in own:
                raise self.mistake(line, f"“{key.value}” is given twice. Keep one, or begin a new item with “- ”.")
            self._lines[(*place, key.value)] = line
            plain = self._plain(value, (*place, key.value))
            if key.value == "<<" and isinstance(plain, dict):
                merged |= plain
            else:
                own[key.value] = plain
        return merged | own


def _in_words(fault: ErrorDetails, schema: dict[str, Any]) -> str:
    keys = [key for key in fault["loc"] if isinstance(key, str)]
    if fault["type"] == "extra_forbidden":
        known = sorted(set(_names_beside(fault["loc"][:-1], schema, schema)))
        if fault["input"] == "":
            return f"“{keys[-1]}” is not known here. If it is text after a comma, put the whole text in quotes."
        if close := difflib.get_close_matches(keys[-1], known, 1):
            return f"“{keys[-1]}” is not known here. Did you mean “{close[0]}”?"
        return f"“{keys[-1]}” is not known here. Choose from: {', '.join(known)}."
    words = CURES.get(fault["type"]) or fault["msg"].removeprefix("Value error, ").replace("Input should", "Must")
    return f"{keys[-1]}: {words.rstrip('.')}." if keys else f"{words}."


def _names_beside(place: Place, node: dict[str, Any], root: dict[str, Any]) -> Iterator[str]:
    if "$ref" in node:
        node = root["$defs"][node["$ref"].rpartition("/")[2]]
    for choice in node.get("anyOf", ()):
        yield from _names_beside(place, choice, root)
    if not place:
        yield from node.get("properties", ())
    elif inner := node.get("items") if isinstance(place[0], int) else node.get("properties", {}).get(place[0]):
        yield from _names_beside(place[1:], inner, root)


def as_yaml(data: object) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = MOST_CHARS
    yaml.dump(data, text)
    return text.getvalue()
