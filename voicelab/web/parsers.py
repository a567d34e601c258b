import math
import re
from collections.abc import Mapping
from typing import IO, Any

from rest_framework.exceptions import ParseError
from rest_framework.parsers import JSONParser

MAX_JSON_DEPTH = 32
UNSTORABLE_CHARACTERS = re.compile(r"[\x00\ud800-\udfff]")
TOO_DEEP = f"The JSON is nested more than {MAX_JSON_DEPTH} levels deep."


class BoundedJSONParser(JSONParser):
    """Refuses JSON that is too deep, or holds what a database cannot. `guards.limit_bodies` bounds its size."""

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            document = super().parse(stream, media_type, parser_context)
        except RecursionError:
            raise ParseError(TOO_DEEP) from None
        _check(document, depth=1)
        return document


def _check(value: object, depth: int) -> None:
    if isinstance(value, dict | list):
        if depth > MAX_JSON_DEPTH:
            raise ParseError(TOO_DEEP)
        for member in [*value, *value.values()] if isinstance(value, dict) else value:
            _check(member, depth + 1)
    elif isinstance(value, str) and UNSTORABLE_CHARACTERS.search(value):
        raise ParseError("The JSON holds a null character or half of a surrogate pair.")
    elif isinstance(value, float) and math.isinf(value):
        raise ParseError("The JSON holds a number that is too large.")
