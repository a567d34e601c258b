from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.urls import reverse
from unfold.widgets import UnfoldAdminDecimalFieldWidget

from calls.phone.models import TwilioAccount
from calls.phone.twilio_api import check_account, public_url
from calls.vendors.models import DailyCap
from voicelab.web.admin.connection_test import ConnectionAdmin, ConnectionTest
from voicelab.web.admin.secret_forms import SecretField, entered_or_saved
from voicelab.workspaces.access import Right


class TwilioAccountForm(forms.ModelForm[TwilioAccount]):
    auth_token = SecretField("Auth token")
    real_dollars = forms.DecimalField(
        label="$ a day for real callers",
        required=False,
        min_value=0,
        max_digits=10,
        decimal_places=2,
        widget=UnfoldAdminDecimalFieldWidget,
        help_text="Past this, callers to your lines are turned away until midnight; Needs you warns at half. "
        "Until you enter Prices, an hour counts as $1.80, or $19.80 on a vendor's engine. "
        "Empty leaves Daily cap as it is.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if (ceiling := DailyCap.of(self.instance.workspace_id).real_dollars) is not None:
            self.initial["real_dollars"] = round(ceiling, 2)

    def clean_auth_token(self) -> str:
        return entered_or_saved(self, "auth_token")


@admin.register(TwilioAccount)
class TwilioAccountAdmin(ConnectionAdmin):
    when_empty = "Add a Twilio account to place and answer calls on real phone numbers."
    # Django shows every field as text to somebody who may view but not change, so nobody is allowed only that.
    read_role = write_role = Right.SET_UP
    form = TwilioAccountForm
    fields = ["account_sid", "auth_token", "from_number", "real_dollars", "voice_webhook", "status_callback"]
    readonly_fields = ["voice_webhook", "status_callback"]
    list_display = ["account_sid", "from_number"]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if (ceiling := form.cleaned_data["real_dollars"]) is not None:
            DailyCap.objects.update_or_create(workspace=obj.workspace, defaults={"real_dollars": ceiling})

    def try_row(self, row: TwilioAccount) -> ConnectionTest:
        return try_twilio(row)

    @admin.display(description="“A call comes in” webhook")
    def voice_webhook(self, account: Any) -> str:
        return _address("phone:voice")

    @admin.display(description="“Call status changes” webhook")
    def status_callback(self, account: Any) -> str:
        return _address("phone:status")


def try_twilio(account: TwilioAccount) -> ConnectionTest:
    try:
        public_url("/")
        status = check_account(account)
    except ValidationError as error:
        return ConnectionTest(False, " ".join(error.messages))
    return ConnectionTest(
        status == "active", f"The account is {status}. Whether Twilio can reach {settings.PUBLIC_URL} was not tried."
    )


def _address(route: str) -> str:
    return f"{settings.PUBLIC_URL or 'PUBLIC_URL (not set)'}{reverse(route)}"
