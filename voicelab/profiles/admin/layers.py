"""Lists of drafts, live profiles and changes, which lead to their own pages, and the human voice profiles."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import Truncator
from unfold.decorators import action, display
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget, UnfoldAdminSelectWidget, UnfoldAdminTextInputWidget

from voicelab.profiles.admin.audited import AuditedAdmin
from voicelab.profiles.controls import (
    ALL_CONTROLS,
    NEVER_SUPPORTED,
    STEERING,
    Control,
    Value,
    display_value,
    validate_settings,
)
from voicelab.profiles.editing import differences
from voicelab.profiles.models import Change, Draft, HumanProfile, Profile
from voicelab.profiles.presets import layers_using
from voicelab.profiles.views.display import show_change
from voicelab.profiles.views.fields import choices_for
from voicelab.web.admin.base import OwnPageAdmin
from voicelab.workspaces.access import Right


def _summary(settings: Mapping[str, Value | None]) -> str:
    parts = (
        f"{ALL_CONTROLS[key].label}: {'inherit' if value is None else Truncator(display_value(key, value)).chars(30)}"
        for key, value in settings.items()
    )
    return Truncator(" · ".join(parts)).chars(70) or "Nothing"


class LayerFilter(admin.ChoicesFieldListFilter):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.title = "layer"


class ServicedAdmin(OwnPageAdmin):
    """Never edited by a form, so that every write goes through an audited service."""

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    @display(description="Profile", ordering="scope")
    def layer(self, row: Profile | Draft | Change) -> str:
        return row.layer_name

    @display(description="Sets")
    def sets(self, row: Profile | Draft) -> str:
        return _summary(row.settings)


class RecordAdmin(ServicedAdmin):
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Draft)
class DraftAdmin(ServicedAdmin):
    when_empty = "A draft holds settings to try on test calls, and changes nothing live. Add one to begin."
    list_display = ["name", "layer", "sets", "state", "updated_at"]
    list_filter = [("scope", LayerFilter)]
    search_fields = ["name", "target"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Draft]:
        drafts: Any = super().get_queryset(request)
        return drafts.with_live_settings()  # type: ignore[no-any-return]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("profiles:new_draft")

    @display(description="State", label={"Applied": "success", "Tested": "info", "Not tested": "warning"})
    def state(self, draft: Draft) -> str:
        return "Applied" if draft.is_applied else "Tested" if draft.is_tested else "Not tested"


@admin.register(Profile)
class ProfileAdmin(RecordAdmin):
    when_empty = "Calls use the built-in settings. Apply a draft to change them."
    list_display = ["layer", "sets", "revision", "updated_at"]
    list_filter = [("scope", LayerFilter)]
    search_fields = ["target"]
    ordering = ["workspace_id", "-scope", "-target"]
    actions_list: Any = ["export_file", "import_file"]

    def has_import_permission(self, request: HttpRequest) -> bool:
        return self.allows(request, Right.CHANGE_LIVE)

    @action(description="Export", icon="download", url_path="export")  # type: ignore[operator]
    def export_file(self, request: HttpRequest) -> HttpResponse:
        return redirect("profiles:export")

    @action(description="Import", icon="upload", permissions=["import"], url_path="import")  # type: ignore[operator]
    def import_file(self, request: HttpRequest) -> HttpResponse:
        return redirect("profiles:import")


@admin.register(Change)
class ChangeAdmin(RecordAdmin):
    when_empty = "Edit or apply a draft, and who changed what is recorded here."
    list_display = ["created_at", "username", "action", "where", "what"]
    list_filter = ["is_live", "kind", "action", ("scope", LayerFilter)]
    list_select_related = ["draft", "workspace"]
    search_fields = ["target", "username"]

    @display(description="Where")
    def where(self, change: Change) -> str:
        return f"Live: {change.subject}" if change.is_live else f"Draft: {change.draft or 'deleted'}"

    @display(description="What")
    def what(self, change: Change) -> str:
        if change.kind != Change.Kind.SETTINGS:
            return Truncator(" · ".join(f"{entry.label}: {entry.after}" for entry in show_change(change))).chars(70)
        return _summary({entry.key: entry.after for entry in differences(change.before, change.after)})


def _steering_field(control: Control) -> forms.Field:
    if isinstance(control.line, str):
        return forms.CharField(required=False, help_text=control.help, widget=UnfoldAdminTextInputWidget)
    choices = [(value, f"{label}: {control.line[value]}" if value else label) for value, label in choices_for(control)]
    return forms.ChoiceField(required=False, choices=choices, help_text=control.help, widget=UnfoldAdminSelectWidget)


class _PresetFormBase(forms.ModelForm[HumanProfile]):
    wishes = forms.MultipleChoiceField(
        label="Asks for, but no engine can set",
        required=False,
        choices=[(key, wish.label) for key, wish in NEVER_SUPPORTED.items()],
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
        help_text="The draft editor lists these with the reasons. They are never sent to a model.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial = {**self.instance.steering, **self.initial}

    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        if HumanProfile.objects.filter(workspace=self.instance.workspace_id, name__iexact=name).exists():
            raise forms.ValidationError("The workspace already has a human voice profile with this name.")
        return name

    def clean(self) -> dict[str, Any]:
        given = {control.key: self.cleaned_data.get(control.key) for control in STEERING}
        self.instance.steering = validate_settings({key: value for key, value in given.items() if value})
        self.cleaned_data["direction"] = self.cleaned_data.get("direction", "").replace("\r\n", "\n")
        return self.cleaned_data


@admin.register(HumanProfile)
class HumanProfileAdmin(AuditedAdmin):
    when_empty = "Add a named manner of speaking, which any draft can then choose."
    form = type("PresetForm", (_PresetFormBase,), {control.key: _steering_field(control) for control in STEERING})
    list_display = ["name", "steers", "cannot_set"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj and not self.has_change_permission(request, obj):
            return [(None, {"fields": ["name", "direction", "steers", "cannot_set"]})]
        about = (
            "Lines of instruction, followed approximately and paid for in characters. Live calls use them once saved."
        )
        return [
            (None, {"fields": ["name", "direction"]}),
            ("Steering", {"fields": [control.key for control in STEERING], "description": about}),
            ("Unsupported", {"fields": ["wishes"]}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        # Profiles refer to a preset by its name.
        return ["name", "steers", "cannot_set"] if obj else []

    def get_deleted_objects(self, objs: QuerySet[Any] | Any, request: HttpRequest) -> Any:
        deleted, counts, forbidden, protected = super().get_deleted_objects(objs, request)
        return deleted, counts, forbidden, [*protected, *(name for preset in objs for name in layers_using(preset))]

    @display(description="Steering")
    def steers(self, preset: HumanProfile) -> str:
        return _summary(preset.steering)

    @display(description="Asks for, but no engine can set")
    def cannot_set(self, preset: HumanProfile) -> str:
        return ", ".join(NEVER_SUPPORTED[key].label for key in preset.wishes) or "Nothing"
