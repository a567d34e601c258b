"""The API's shapes. Services check the values, so that the API, pages and commands refuse the same things."""

from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from voicelab.profiles.api.schema import settings_schema
from voicelab.profiles.brief import Brief
from voicelab.profiles.controls import CONTROLS
from voicelab.profiles.models import Change, Draft, Profile
from voicelab.profiles.scopes import BUILTIN, Scope

# Clients read `source` as a scope, so a control's own default is given the widest.
_UNSET: dict[str, object] = {"source": Scope.WORKSPACE.value, "builtin": True}


@extend_schema_field(settings_schema())
class SettingsField(serializers.DictField):
    pass


@extend_schema_field(settings_schema(nullable=True))
class ChangesField(serializers.DictField):
    pass


class StrictSerializer(serializers.Serializer[Any]):
    """Refuses a field that it does not know, so that a misspelt one is not silently left out."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := data.keys() - self.fields.keys()):
            raise serializers.ValidationError({key: ["No such field."] for key in unknown})
        return super().to_internal_value(data)


class LayerSerializer(StrictSerializer, serializers.ModelSerializer[Any]):
    scope = serializers.ChoiceField(Scope.choices)
    target = serializers.CharField(
        default="",
        allow_blank=True,
        allow_null=True,
        max_length=40,
        help_text="A purpose, or the phone number of a line or contact, which is created if new.",
    )
    settings = SettingsField()


class ProfileSerializer(LayerSerializer):
    class Meta:
        model = Profile
        fields = ["id", "scope", "target", "settings", "revision", "updated_at"]


class DraftSerializer(LayerSerializer):
    scope = serializers.ChoiceField(Scope.choices, default=Scope.DEFAULT)
    name = serializers.CharField(default="", allow_blank=True, max_length=120)
    settings = SettingsField(default=dict)

    class Meta:
        model = Draft
        fields = ["id", "name", "scope", "target", "settings", "revision", "is_tested", "is_applied", "updated_at"]


class DraftChangesSerializer(StrictSerializer):
    settings = ChangesField(help_text="The controls to set. Null resets one to inherit, and the rest are kept.")


class ApplySerializer(StrictSerializer):
    draft_revision = serializers.IntegerField(required=False, help_text="From the preview.")
    profile_revision = serializers.IntegerField(
        required=False, help_text="From the preview. Without it, any change since the draft was begun is a conflict."
    )


class DifferenceSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    before = serializers.JSONField(allow_null=True)
    after = serializers.JSONField(allow_null=True)


class ApplyPreviewSerializer(serializers.Serializer[Any]):
    draft_revision = serializers.IntegerField()
    profile_revision = serializers.IntegerField(source="profile.revision")
    tested = serializers.BooleanField()
    differences = DifferenceSerializer(many=True)
    shadow_count = serializers.IntegerField()
    shadows = ProfileSerializer(many=True, help_text="The first few.")


class ChangeSerializer(serializers.ModelSerializer[Change]):
    class Meta:
        model = Change
        fields = [
            *("id", "created_at", "username", "action", "is_live", "scope", "target"),
            *("before", "after", "draft", "review_ref", "undoes"),
        ]


class NumberField(serializers.CharField):
    def __init__(self) -> None:
        super().__init__(required=False, allow_blank=True, trim_whitespace=False, help_text="A phone number.")

    def to_internal_value(self, data: Any) -> str:
        text = super().to_internal_value(data)
        # A plus that was not escaped in a query string arrives as a space.
        return f"+{text.strip()}" if text.startswith(" ") and text.strip().isdigit() else text.strip()


class ResolveQuerySerializer(serializers.Serializer[Any]):
    purpose = serializers.CharField(required=False, allow_blank=True, help_text="Defaults to the line's.")
    line = NumberField()
    contact = NumberField()
    draft = serializers.IntegerField(required=False, min_value=1, help_text="Resolve as a test call would.")


class SupportSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField(help_text="engine, steering, text, budget or unsupported.")
    lab_enforced = serializers.BooleanField()
    note = serializers.CharField()


class ResolvedSerializer(serializers.Serializer[Any]):
    value = serializers.JSONField()
    source = serializers.CharField(help_text="A scope, or draft.")  # type: ignore[assignment]
    builtin = serializers.BooleanField(
        required=False, help_text="Present and true where no layer sets the control. Its source is then workspace."
    )
    kind = serializers.CharField(help_text="What the control is on the resolved engine.")
    lab_enforced = serializers.BooleanField()


class BriefSerializer(serializers.Serializer[Any]):
    """Describes what `describe_brief` returns."""

    engine = serializers.CharField()
    purpose = serializers.CharField(allow_null=True)
    line = serializers.CharField(allow_null=True)
    contact = serializers.CharField(allow_null=True)
    profile_revision = serializers.CharField()
    settings = serializers.DictField(child=ResolvedSerializer())
    unsupported = serializers.DictField(child=serializers.CharField())
    instructions = serializers.CharField()
    instructions_chars = serializers.IntegerField()
    blocks = serializers.ListField(child=serializers.DictField())
    language_plan = serializers.DictField()
    warnings = serializers.ListField(child=serializers.DictField())


def describe_brief(brief: Brief) -> dict[str, Any]:
    """Built by hand because an agent asks for it while a phone rings, and nested serializers cost milliseconds."""
    engine, instructions = brief.engine, brief.instructions.text
    return {
        "engine": engine,
        "purpose": brief.purpose,
        "line": brief.line.number if brief.line else None,
        "contact": brief.contact.number if brief.contact else None,
        "profile_revision": brief.profile_revision,
        "settings": {
            key: {
                "value": resolved.value,
                **(_UNSET if resolved.source == BUILTIN else {"source": resolved.source}),
                "kind": CONTROLS[key].kind_on(engine),
                "lab_enforced": CONTROLS[key].support[engine].lab_enforced,
            }
            for key, resolved in brief.settings.items()
        },
        "unsupported": brief.unsupported,
        "instructions": instructions,
        "instructions_chars": len(instructions),
        "blocks": [block.model_dump(exclude={"text"}) for block in brief.instructions.blocks],
        "language_plan": brief.language_plan.model_dump(mode="json"),
        "warnings": [vars(warning) for warning in brief.warnings],
    }


class ControlSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    group = serializers.CharField()
    help = serializers.CharField()
    default = serializers.JSONField()
    engine_defaults = serializers.DictField()
    allowed = serializers.CharField(source="allowed.describe")
    support = serializers.DictField(child=SupportSerializer(), help_text="By engine.")


class WishSerializer(serializers.Serializer[Any]):
    label = serializers.CharField()  # type: ignore[assignment]
    reason = serializers.CharField()


class CatalogueSerializer(serializers.Serializer[Any]):
    controls = ControlSerializer(many=True)
    unsupported = serializers.DictField(child=WishSerializer(), help_text="What no engine can set.")
