from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.urls import reverse

from calls.phone.models import TwilioAccount
from voicelab.web.admin.connection_test import ConnectionAdmin, ConnectionTest
from voicelab.web.admin.secret_forms import SecretField, entered_or_saved
from voicelab.workspaces.access import Right


class TwilioAccountForm(forms.ModelForm[TwilioAccount]):
    auth_token = SecretField("Auth token")

    def clean_auth_token(self) -> str:
        return entered_or_saved(self, "auth_token")


@admin.register(TwilioAccount)
class TwilioAccountAdmin(ConnectionAdmin):
    # Django shows every field as text to somebody who may view but not change, so nobody is allowed only that.
    read_role = write_role = Right.SET_UP
    form = TwilioAccountForm
    fields = ["account_sid", "auth_token", "from_number", "voice_webhook", "status_callback"]
    readonly_fields = ["voice_webhook", "status_callback"]
    list_display = ["account_sid", "from_number"]

    def try_row(self, row: TwilioAccount) -> ConnectionTest:
        # Deferred: it loads the audio stack.
        from calls.doctor import try_twilio

        return try_twilio(row)

    @admin.display(description="“A call comes in” webhook")
    def voice_webhook(self, account: Any) -> str:
        return _address("phone:voice")

    @admin.display(description="“Call status changes” webhook")
    def status_callback(self, account: Any) -> str:
        return _address("phone:status")


def _address(route: str) -> str:
    return f"{settings.PUBLIC_URL or 'PUBLIC_URL (not set)'}{reverse(route)}"
