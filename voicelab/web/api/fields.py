"""Fields that the APIs of several apps take."""

from typing import Any

from django.db.models import Model, QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from voicelab.profiles.controls import ALL_CONTROLS, Between, Control, Flag, OneOf, Text
from voicelab.profiles.layers import Purpose
from voicelab.workspaces.access import current_workspace

MAX_TARGET_CHARS = 40


class OwnRow(serializers.PrimaryKeyRelatedField[Any]):
    """A row of the request's workspace, by its id. The id may be a string, as a page's form holds it."""

    default_error_messages = {"does_not_exist": "This workspace has none with the id {pk_value}."}

    def __init__(self, model: type[Model], **options: Any) -> None:
        super().__init__(queryset=model._default_manager.all(), pk_field=serializers.IntegerField(), **options)

    def get_queryset(self) -> QuerySet[Any]:
        rows: Any = super().get_queryset()
        return rows.filter(workspace=current_workspace(self.context["request"]))  # type: ignore[no-any-return]


class NumberField(serializers.CharField):
    """A phone number as people write it."""

    def __init__(self, help_text: str = "A phone number.", **options: Any) -> None:
        super().__init__(max_length=MAX_TARGET_CHARS, help_text=help_text, **options)

    def get_value(self, dictionary: Any) -> Any:
        text = super().get_value(dictionary)
        # A plus that was not escaped in a query string arrives as a space.
        if dictionary is self.context["request"].query_params and isinstance(text, str) and text.startswith(" "):
            return f"+{text.strip()}" if text.strip().isdigit() else text
        return text


@extend_schema_field({"type": "string", "enum": ["", *Purpose.values]})
class PurposeField(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_blank=True, help_text="Defaults to the line's.", **options)


def _value_schema(control: Control) -> dict[str, Any]:
    match control.allowed:
        case Between(low, high, whole=whole):
            return {"type": "integer" if whole else "number", "minimum": low, "maximum": high}
        case OneOf(options):
            return {"type": "string", "enum": list(options)}
        case Text(max_chars):
            return {"type": "string", "maxLength": max_chars}
        case Flag():
            return {"type": "boolean"}
    return {"type": "string"}


def _settings_schema(*, nullable: bool) -> dict[str, Any]:
    properties = {}
    for key, control in ALL_CONTROLS.items():
        value = _value_schema(control)
        properties[key] = ({"anyOf": [value, {"type": "null"}]} if nullable else value) | {"description": control.help}
    return {"type": "object", "properties": properties, "additionalProperties": False}


@extend_schema_field(_settings_schema(nullable=False), component_name="Settings")
class SettingsField(serializers.DictField):
    pass


@extend_schema_field(_settings_schema(nullable=True), component_name="SettingsChanges")
class ChangesField(serializers.DictField):
    pass
