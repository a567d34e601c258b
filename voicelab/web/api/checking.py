"""Checks the shape of a request. Services check its values, so the API, pages and commands refuse the same things."""

from collections.abc import Mapping
from typing import Any, ClassVar

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.utils.html import is_html_input

# Left to itself, DRF reads 0 as false, 7 as a UUID and "7" as 7.
_JSON_TYPES: list[tuple[Any, tuple[type, ...], str]] = [
    (serializers.BooleanField, (bool,), "true or false"),
    (serializers.IntegerField | serializers.FloatField, (int, float), "a number"),
    (serializers.CharField | serializers.UUIDField | serializers.ChoiceField, (str,), "a string"),
]


class StrictSerializer(serializers.Serializer[Any]):
    """Refuses JSON of the wrong type, and a field that it does not know, so that a misspelt one is not left out."""

    refuses_unknown_fields: ClassVar[bool] = True
    # What the schema should say about several fields together, as JSON Schema.
    joint_rules: ClassVar[dict[str, Any]] = {}

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            faults = {name: [fault] for name in data if (fault := self._fault_in(data, name))}
            if faults:
                raise serializers.ValidationError(faults)
        return super().to_internal_value(data)

    def _fault_in(self, data: Mapping[str, Any], name: str) -> str | None:
        if name not in self.fields:
            return "No such field." if self.refuses_unknown_fields else None
        return None if is_html_input(data) else _type_fault(self.fields[name], data[name])


def _type_fault(field: Any, value: Any) -> str | None:
    if value is None or field.read_only:
        return None
    if isinstance(field, serializers.ListField) and isinstance(value, list):
        return next(filter(None, (_type_fault(field.child, member) for member in value)), None)
    for field_type, json_types, name in _JSON_TYPES:
        if isinstance(field, field_type) and type(value) not in json_types:
            return f"Must be {name}."
    return None


def checked_body(serializer: type[serializers.Serializer[Any]], request: Request, **options: Any) -> dict[str, Any]:
    return _checked(serializer(data=request.data, context={"request": request}, **options))


def checked_query(serializer: type[serializers.Serializer[Any]], request: Request) -> dict[str, Any]:
    return _checked(serializer(data=request.query_params, context={"request": request}))


def _checked(serializer: serializers.Serializer[Any]) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
