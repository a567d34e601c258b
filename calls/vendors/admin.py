from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from calls.vendors.models import USUAL_NAMES, DailyCap, Price, VendorAccount
from calls.vendors.spending import left_today
from voicelab.web.admin.base import WorkspaceAdmin
from voicelab.web.admin.connection_test import ConnectionAdmin, ConnectionTest
from voicelab.web.admin.secret_forms import SecretField, entered_or_saved
from voicelab.workspaces.access import Right, current_workspace, is_platform_staff


class VendorAccountForm(forms.ModelForm[VendorAccount]):
    api_key = SecretField("API key")

    def clean_api_key(self) -> str:
        if self.instance.pk and {"address", "vendor"} & set(self.changed_data) and not self.cleaned_data["api_key"]:
            raise forms.ValidationError("The saved key is not sent to a new address. Enter a key.")
        return entered_or_saved(self, "api_key")

    def clean(self) -> None:
        super().clean()
        if not (vendor := self.cleaned_data.get("vendor")):
            return
        for name in ("model", "voice", "transcription_model"):
            if self._is_other_vendors(name) or not self.cleaned_data.get(name):
                self.cleaned_data[name] = USUAL_NAMES[vendor].get(name, "")
        if self._is_other_vendors("address"):
            # On the row too, since only platform staff have the field.
            self.cleaned_data["address"] = self.instance.address = ""

    def _is_other_vendors(self, name: str) -> bool:
        return bool(self.instance.pk) and "vendor" in self.changed_data and name not in self.changed_data


@admin.register(VendorAccount)
class VendorAccountAdmin(ConnectionAdmin):
    when_empty = "The built-in engine needs none. Add a vendor's key to try its speech-to-speech engine."
    # Django shows every field as text to somebody who may view but not change, so nobody is allowed only that.
    read_role = write_role = Right.SET_UP
    form = VendorAccountForm
    fields = ["vendor", "api_key", "model", "voice", "transcription_model", "address"]
    list_display = ["vendor", "model", "voice"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [] if is_platform_staff(request.user) else ["address"]

    def try_row(self, row: VendorAccount) -> ConnectionTest:
        # Deferred: it loads the audio stack.
        from calls.doctor import try_vendor

        return try_vendor(row)


@admin.register(Price)
class PriceAdmin(WorkspaceAdmin):
    when_empty = "Add the prices in your contracts, and the Lab shows what calls cost."
    write_role = Right.SET_UP
    list_display = [
        "service",
        "per_minute",
        "input_text_tokens",
        "output_text_tokens",
        "input_audio_tokens",
        "output_audio_tokens",
    ]


@admin.register(DailyCap)
class DailyCapAdmin(WorkspaceAdmin):
    when_empty = "Add a cap to limit what paid calls may cost in a day."
    write_role = Right.SET_UP
    list_display = ["__str__", "left", "left_for_real_callers"]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        DailyCap.objects.get_or_create(
            workspace=current_workspace(request), defaults={"real_dollars": DailyCap.USUAL_REAL_DOLLARS}
        )
        return super().changelist_view(request, extra_context)

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # The usual cap would take its place unannounced, and may be higher.
        return False

    @admin.display(description="Left today")
    def left(self, cap: DailyCap) -> str:
        return f"${max(0, left_today(cap.workspace_id)):.2f}"

    @admin.display(description="Left for real callers")
    def left_for_real_callers(self, cap: DailyCap) -> str:
        if cap.real_dollars is None:
            return "They share the cap"
        return f"${max(0, left_today(cap.workspace_id, real=True)):.2f} of ${cap.real_dollars:.2f}"
