"""The shapes of profiles, drafts, changes and controls."""

from typing import Any

from rest_framework import serializers

from voicelab.profiles.briefs.brief import Brief
from voicelab.profiles.controls import CONTROLS
from voicelab.profiles.layers import Layer, Purpose
from voicelab.profiles.models import Change, Draft, Profile
from voicelab.profiles.readiness import warnings_after
from voicelab.profiles.sources import BUILTIN
from voicelab.web.api.checking import StrictSerializer
from voicelab.web.api.fields import MAX_TARGET_CHARS, ChangesField, NumberField, OwnRow, PurposeField, SettingsField

# Clients read `source` as a scope, so a control's own default is given the widest.
_UNSET: dict[str, object] = {"source": Layer.WORKSPACE.value, "builtin": True}


def _targets(scopes: list[Layer], target: dict[str, Any], *, required: bool) -> dict[str, Any]:
    rule = {"properties": {"scope": {"enum": [scope.value for scope in scopes]}, "target": target}}
    return rule | {"required": ["scope", "target"]} if required else rule


class LayerFilterSerializer(serializers.Serializer[Any]):
    scope = serializers.ChoiceField(Layer.values, required=False)
    target = NumberField("A purpose or a phone number. Needs scope.", required=False, allow_blank=True)


class LayerSerializer(StrictSerializer, serializers.ModelSerializer[Any]):
    joint_rules = {
        "anyOf": [
            _targets([Layer.WORKSPACE, Layer.DEFAULT], {"enum": ["", None]}, required=False),
            _targets([Layer.PURPOSE], {"enum": Purpose.values}, required=True),
            _targets([Layer.LINE, Layer.CONTACT], {"type": "string", "minLength": 1}, required=True),
        ]
    }

    scope = serializers.ChoiceField(Layer.choices)
    target = serializers.CharField(
        default="",
        allow_blank=True,
        allow_null=True,
        max_length=MAX_TARGET_CHARS,
        help_text="A purpose, or the phone number of a line or contact. Only an administrator adds a line so.",
    )
    settings = SettingsField()


class WarningSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    key = serializers.CharField(help_text="The control to look at, if there is one.")
    message = serializers.CharField()


class WarnsSerializer(serializers.Serializer[Any]):
    """Mixed into the answer to a request that changes what is live."""

    warnings = WarningSerializer(many=True, required=False)

    def to_representation(self, instance: Change | Profile) -> dict[str, Any]:
        shown: dict[str, Any] = super().to_representation(instance)
        return {**shown, "warnings": [vars(warning) for warning in warnings_after(instance)]}


class ProfileSerializer(LayerSerializer):
    class Meta:
        model = Profile
        fields = ["id", "scope", "target", "settings", "revision", "updated_at"]


class WrittenProfileSerializer(WarnsSerializer, ProfileSerializer):
    class Meta(ProfileSerializer.Meta):
        fields = [*ProfileSerializer.Meta.fields, "warnings"]


class DraftSerializer(LayerSerializer):
    scope = serializers.ChoiceField(Layer.choices, default=Layer.DEFAULT)
    name = serializers.CharField(default="", allow_blank=True, max_length=120)
    settings = SettingsField(default=dict)

    class Meta:
        model = Draft
        fields = ["id", "name", "scope", "target", "settings", "revision", "is_tested", "is_applied", "updated_at"]


class DraftChangesSerializer(StrictSerializer):
    # Every field of a PATCH is otherwise described as optional.
    joint_rules = {"required": ["settings"]}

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
    warnings = WarningSerializer(many=True)


class ChangeSerializer(serializers.ModelSerializer[Change]):
    class Meta:
        model = Change
        fields = [
            *("id", "created_at", "username", "action", "is_live", "scope", "target"),
            *("before", "after", "draft", "review_ref", "undoes", "kind", "row_before", "row_after"),
        ]


class WrittenChangeSerializer(WarnsSerializer, ChangeSerializer):
    class Meta(ChangeSerializer.Meta):
        fields = [*ChangeSerializer.Meta.fields, "warnings"]


class ResolveQuerySerializer(serializers.Serializer[Any]):
    purpose = PurposeField(required=False)
    line = NumberField(required=False, allow_blank=True)
    contact = NumberField(required=False, allow_blank=True)
    draft = OwnRow(Draft, required=False, help_text="Resolve as a test call would.")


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
