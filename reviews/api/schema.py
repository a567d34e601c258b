"""Describes pydantic types in OpenAPI 3.0, whose dialect of JSON Schema is older than pydantic's."""

from typing import Any, Literal

from drf_spectacular.extensions import OpenApiSerializerFieldExtension
from pydantic import TypeAdapter

DROPPED_KEYWORDS = ("$defs", "title", "propertyNames", "discriminator", "default")


class TypedFieldSchema(OpenApiSerializerFieldExtension):  # type: ignore[no-untyped-call]
    target_class = "reviews.api.serializers.TypedField"

    def map_serializer_field(self, auto_schema: Any, direction: str) -> dict[str, Any]:
        return openapi_schema(self.target.kind, "validation" if direction == "request" else "serialization")


def openapi_schema(kind: Any, mode: Literal["validation", "serialization"]) -> dict[str, Any]:
    schema = TypeAdapter(kind).json_schema(mode=mode)
    return _converted(schema, schema.get("$defs", {}))


def _converted(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    node = {keyword: value for keyword, value in schema.items() if keyword not in DROPPED_KEYWORDS}
    if "$ref" in node:
        return _converted(definitions[node["$ref"].rpartition("/")[2]], definitions) or {"nullable": True}
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if "exclusiveMinimum" in node:
        node["minimum"], node["exclusiveMinimum"] = node["exclusiveMinimum"], True
    if "properties" in node:
        node["properties"] = {name: _converted(member, definitions) for name, member in node["properties"].items()}
    for keyword in ("items", "additionalProperties"):
        if isinstance(node.get(keyword), dict):
            node[keyword] = _converted(node[keyword], definitions)
    if "oneOf" in node:
        # Events are told apart by `type`, which pydantic leaves optional because each class has a default.
        members = [_converted(member, definitions) for member in node["oneOf"]]
        node["oneOf"] = [member | {"required": ["type", *member.get("required", ())]} for member in members]
    if "anyOf" in node:
        options = node.pop("anyOf")
        nullable = {"nullable": True} if {"type": "null"} in options else {}
        kept = [_converted(option, definitions) | nullable for option in options if option != {"type": "null"}]
        node |= kept[0] if len(kept) == 1 else {"anyOf": kept, **nullable}
    return node
