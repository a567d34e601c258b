"""Pydantic types in the API: reading a request into one, and describing one in the schema."""

import json
from functools import cache
from typing import Any

import pydantic
from rest_framework import serializers

# `default` is dropped because a response's defaults say nothing, and `title` because it repeats the name.
_DROPPED_KEYWORDS = ("$defs", "title", "discriminator", "default")


@cache
def _adapter(kind: Any) -> pydantic.TypeAdapter[Any]:
    return pydantic.TypeAdapter(kind)


def read_as(kind: Any, data: Any) -> Any:
    """Parsed JSON as a `kind`, with no conversion between JSON's types. A refusal is keyed by the path of its fault."""
    try:
        return _adapter(kind).validate_json(json.dumps(_with_integers(data)), strict=True)
    except pydantic.ValidationError as error:
        faults = {".".join(map(str, fault["loc"])) or "non_field_errors": [fault["msg"]] for fault in error.errors()}
        raise serializers.ValidationError(faults) from None


def _with_integers(data: Any) -> Any:
    """To JSON Schema 12.0 is an integer, but not to pydantic when it is strict."""
    if isinstance(data, dict):
        return {key: _with_integers(member) for key, member in data.items()}
    if isinstance(data, list):
        return [_with_integers(member) for member in data]
    return int(data) if isinstance(data, float) and data.is_integer() else data


def schema_of(kind: Any, direction: str) -> dict[str, Any]:
    """With every definition inlined, because types of different apps share names such as Report and Timeline."""
    schema = _adapter(kind).json_schema(mode="validation" if direction == "request" else "serialization")
    return _inlined(schema, schema.get("$defs", {}))


def _inlined(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    node = {keyword: value for keyword, value in schema.items() if keyword not in _DROPPED_KEYWORDS}
    if "$ref" in node:
        return _inlined(definitions[node.pop("$ref").rpartition("/")[2]], definitions) | node
    if "prefixItems" in node:
        # Not every reader of OpenAPI 3.1 knows this keyword. minItems and maxItems still give the length.
        node["items"] = {"anyOf": node.pop("prefixItems")}
    if "properties" in node:
        node["properties"] = {name: _inlined(member, definitions) for name, member in node["properties"].items()}
    for keyword in ("items", "additionalProperties", "propertyNames"):
        if isinstance(node.get(keyword), dict):
            node[keyword] = _inlined(node[keyword], definitions)
    for keyword in ("anyOf", "oneOf"):
        if keyword in node:
            node[keyword] = [_inlined(member, definitions) for member in node[keyword]]
    if "discriminator" in schema:
        # Pydantic needs the tag, yet describes it as optional where each class has a default for it.
        for member in node["oneOf"]:
            member["required"] = [schema["discriminator"]["propertyName"], *member.get("required", ())]
    return node


class TypedField(serializers.Field[Any, Any, Any, Any]):
    """JSON whose shape is a pydantic type. It gives out JSON as it stands."""

    def __init__(self, kind: Any, **options: Any) -> None:
        self.kind = kind
        super().__init__(**options)

    def to_internal_value(self, data: Any) -> Any:
        return read_as(self.kind, data)

    def to_representation(self, value: Any) -> Any:
        return value

    def describe(self, direction: str) -> dict[str, Any]:
        return schema_of(self.kind, direction)
