"""What the OpenAPI schema cannot work out by itself."""

from collections.abc import Iterator
from typing import Any

from drf_spectacular.contrib.pydantic import PydanticExtension
from drf_spectacular.extensions import OpenApiAuthenticationExtension, OpenApiSerializerFieldExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from rest_framework import serializers

from voicelab.web.api.checking import StrictSerializer
from voicelab.web.api.typed import TypedField, schema_of

REFUSALS = {
    400: "The request is malformed, or a value is refused.",
    401: "There is no token or session, or the token is unknown.",
    403: "The role is too low.",
    404: "The workspace has no such row.",
    409: "The request conflicts with what is already stored.",
    413: "The body is too large.",
    415: "The route does not take this Content-Type.",
    429: "Too many requests have come from this address.",
    502: "A model server failed, or could not be reached.",
    503: "The database or the broker is unreachable, or the disk is full.",
}
REFUSAL = {
    "type": "object",
    "description": "Gives the cause in `detail`, or the causes under the name of each field at fault.",
    "minProperties": 1,
    # A stage has a field that is itself named detail.
    "properties": {"detail": {"type": ["string", "array"], "items": {"type": "string"}}},
    "additionalProperties": {"type": ["array", "object"]},
}
# DRF strips a string before it refuses an empty one. Python counts more characters as space than `\s` does.
NOT_BLANK = r"[^\s\u001c-\u001f\u0085]"


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "voicelab.web.api.auth.TokenAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "`voicelab token` prints one."}


class TypedFieldSchema(OpenApiSerializerFieldExtension):  # type: ignore[no-untyped-call]
    target_class = TypedField
    match_subclasses = True

    def map_serializer_field(self, auto_schema: Any, direction: str) -> dict[str, Any]:
        field: TypedField = self.target
        return field.describe(direction)


class TypedBodySchema(PydanticExtension):  # type: ignore[no-untyped-call]
    priority = 1

    def map_serializer(self, auto_schema: Any, direction: str) -> dict[str, Any]:
        return schema_of(self.target, direction)


class LabSchema(AutoSchema):
    """Adds the refusals that every route shares. A view names its own in `extend_schema`, as `409: None`."""

    def get_operation(self, *arguments: Any, **options: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*arguments, **options)
        if operation is not None:
            refusal = ResolvedComponent("Refusal", ResolvedComponent.SCHEMA, REFUSAL, "Refusal")  # type: ignore[no-untyped-call]
            self.registry.register_on_missing(refusal)
            content = {"application/json": {"schema": refusal.ref}}
            responses = operation["responses"]
            for status in sorted({*self._shared_refusals(operation), *map(int, responses)} & REFUSALS.keys()):
                responses[str(status)] = {"description": REFUSALS[status], "content": content}
        return operation

    def _shared_refusals(self, operation: dict[str, Any]) -> Iterator[int]:
        yield from (400, 401, 403, 429, 503)
        if "{" in self.path:
            yield 404
        if "requestBody" in operation:
            yield from (413, 415)

    def _map_basic_serializer(self, serializer: Any, direction: str) -> dict[str, Any]:
        schema: dict[str, Any] = super()._map_basic_serializer(serializer, direction)  # type: ignore[no-untyped-call]
        for member in schema.get("properties", {}).values():
            # A field that may be null or blank comes as a `oneOf` whose options can overlap, which then refuses both.
            if "oneOf" in member:
                member["anyOf"] = member.pop("oneOf")
        if direction == "response" and isinstance(serializer, serializers.ModelSerializer):
            schema["required"] = list(schema["properties"])
        if direction == "request" and isinstance(serializer, StrictSerializer):
            schema |= serializer.joint_rules
            if serializer.refuses_unknown_fields:
                schema["additionalProperties"] = False
        return schema

    def _map_serializer_field(self, field: Any, direction: str, bypass_extensions: bool = False) -> Any:
        schema = super()._map_serializer_field(field, direction, bypass_extensions)  # type: ignore[no-untyped-call]
        if not schema or direction != "request":
            return schema
        is_free_text = isinstance(field, serializers.CharField) and not isinstance(field, serializers.RegexField)
        if is_free_text and not field.allow_blank:
            schema["pattern"] = NOT_BLANK
        if field.allow_null and self.map_parsers() == ["multipart/form-data"]:
            # A form has no way to say null.
            schema["type"] = schema["type"][0]
        return schema
