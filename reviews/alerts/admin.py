from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.core.validators import URLValidator, validate_email
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from reviews.alerts.models import Destination
from reviews.alerts.sending import NotSent, send
from voicelab.web.admin.connection_test import ConnectionAdmin, ConnectionTest
from voicelab.web.admin.secret_forms import KEEP_IF_EMPTY, SecretField
from voicelab.workspaces.access import Role, is_platform_staff

WEB_ADDRESS = URLValidator(["http", "https"])


class DestinationForm(forms.ModelForm[Destination]):
    secret = SecretField("Secret", f"A webhook's signing secret, or a Slack-style hook's whole URL. {KEEP_IF_EMPTY}")

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        kind, address = given["kind"], given["address"]
        given["secret"] = given["secret"] or ("" if "kind" in self.changed_data else self.instance.secret)
        if kind == Destination.Kind.EMAIL:
            given["secret"] = ""
            for each in address.split(","):
                self._check("address", validate_email, each.strip())
            if not settings.EMAIL_URL:
                self.add_error("kind", "The Lab has no mail server. Set EMAIL_URL and start it again.")
        elif kind == Destination.Kind.SLACK:
            # Pasted into the wrong box, it must still not be kept in the clear.
            given["secret"], given["address"] = address or given["secret"], ""
            self._check("secret", WEB_ADDRESS, given["secret"])
        elif given["secret"]:
            self._check("address", WEB_ADDRESS, address)
        else:
            self.add_error("secret", "A webhook needs a signing secret.")

    def _check(self, name: str, validate: Any, value: str) -> None:
        try:
            validate(value)
        except ValidationError as error:
            self.add_error(name, error)


@admin.register(Destination)
class DestinationAdmin(ConnectionAdmin):
    """The Lab connects to these addresses from inside its network, so only platform staff may see or set them."""

    when_empty = "Add a destination to be told of alerts when you are not in the Lab."
    form = DestinationForm
    list_display = ["__str__", "address"]

    def allows(self, request: HttpRequest, role: Role, row: Any = None) -> bool:
        return is_platform_staff(request.user)

    def try_row(self, row: Destination) -> ConnectionTest:
        message = {
            **dict.fromkeys(("id", "type", "kind"), "test"),
            "title": "A test of Voice Lab's alerts",
            "detail": "Nothing is wrong. Alerts will arrive here.",
            "calls": [],
            "workspace": row.workspace.name,
            "at": timezone.now().isoformat(),
            "url": settings.PUBLIC_URL + reverse("overview:needs_you"),
        }
        try:
            send(row, message)
        except NotSent as error:
            return ConnectionTest(False, str(error))
        caveat = "" if settings.PUBLIC_URL else " Set PUBLIC_URL, or its links will be bare paths."
        return ConnectionTest(True, f"A test message was sent.{caveat}")
