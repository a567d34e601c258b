"""The form that connects an account, and says how its calls are coming in."""

from datetime import timedelta
from itertools import islice
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.timesince import timesince

from calls.agents.finding import MOST_AGENTS
from calls.hosted.models import PlatformAccount
from calls.hosted.platforms import APIS
from calls.hosted.platforms.faults import PlatformFault
from reviews.arrivals.alerts import lost_calls, withdraw_alerts
from reviews.arrivals.scheduling import start_again
from voicelab.web.admin.connection_test import ConnectionAdmin, ConnectionTest
from voicelab.web.admin.secret_forms import KEEP_IF_EMPTY, SecretField, entered_or_saved
from voicelab.workspaces.access import Right, is_platform_staff

SHORTEST_SECRET = 16


class PlatformAccountForm(forms.ModelForm[PlatformAccount]):
    api_key = SecretField("API key")
    webhook_secret = SecretField(
        "Webhook secret",
        f"Choose one for Vapi, or copy the one that ElevenLabs shows. Retell needs none. {KEEP_IF_EMPTY}",
    )

    def clean_api_key(self) -> str:
        if self.instance.pk and "address" in self.changed_data and not self.cleaned_data["api_key"]:
            raise forms.ValidationError("The saved key is not sent to a new address. Enter a key.")
        return entered_or_saved(self, "api_key")

    def clean_webhook_secret(self) -> str:
        secret: str = self.cleaned_data["webhook_secret"] or self.instance.webhook_secret
        if secret and len(secret) < SHORTEST_SECRET:
            raise forms.ValidationError(f"It could be guessed. Use at least {SHORTEST_SECRET} characters.")
        return secret


@admin.register(PlatformAccount)
class PlatformAccountAdmin(ConnectionAdmin):
    when_empty = "Add your Vapi, Retell or ElevenLabs key to test its agents and review their calls."
    # Django shows every field as text to somebody who may view but not change, so nobody is allowed only that.
    read_role = write_role = Right.SET_UP
    form = PlatformAccountForm
    view_on_site = False
    list_display = ["platform", "state"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        fields = ["platform", "api_key", "webhook_secret", "brings_calls", "history_days", "address"]
        return ["state", "progress", "webhook_address", *fields] if obj else fields

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        saved = ["platform", "webhook_address", "state", "progress"] if obj else []
        return saved if is_platform_staff(request.user) else [*saved, "address"]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        # Only the form's own fields, since a pull may be writing the others.
        obj.save(update_fields=list(form.cleaned_data) if change else None)
        reaches_others = any(getattr(obj, name) != form.initial.get(name) for name in ("api_key", "history_days"))
        start_again(obj, from_history=reaches_others)

    def delete_model(self, request: HttpRequest, obj: PlatformAccount) -> None:
        withdraw_alerts(obj)
        super().delete_model(request, obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[PlatformAccount]) -> None:
        for account in queryset:
            self.delete_model(request, account)

    def try_row(self, row: PlatformAccount) -> ConnectionTest:
        try:
            with APIS[row.platform](row.api_key, row.address) as api:
                count, now = len(dict(islice(api.agents(), MOST_AGENTS))), timezone.now()
                api.calls(now - timedelta(minutes=1), now)
        except PlatformFault as fault:
            return ConnectionTest(False, str(fault))
        return ConnectionTest(
            True, f"The key works, and {row} has {count:,} agent{'' if count == 1 else 's'} under it."
        )

    @admin.display(description="Webhook address")
    def webhook_address(self, account: PlatformAccount) -> str:
        path = reverse("arrivals:webhook", args=[account.pk])
        if settings.PUBLIC_URL:
            return f"{settings.PUBLIC_URL}{path}"
        return f"{path}, once PUBLIC_URL says where {account} can reach this Lab. The pull needs no such address."

    @admin.display(description="State")
    def state(self, account: PlatformAccount) -> str:
        if not account.brings_calls:
            return "Its calls are not brought in."
        if account.failing_since:
            return f"Failing for {timesince(account.failing_since)}. {account.failure}"
        pulled = f"Pulled {timesince(account.listed_until)} ago." if account.listed_until else "The first pull is due."
        heard = account.last_webhook_at
        return f"{pulled} {f'The last webhook came {timesince(heard)} ago.' if heard else 'No webhook has come.'}"

    @admin.display(description="Calls")
    def progress(self, account: PlatformAccount) -> str:
        stored = account.arrivals.filter(is_stored=True)
        waiting = account.arrivals.filter(is_stored=False).exclude(lease_until=None).count()
        said = f"{stored.count():,} brought in, {waiting:,} waiting, {lost_calls(account).count():,} given up."
        if latest := stored.exclude(problem="").order_by("-pk").first():
            said += f" {stored.exclude(problem='').count():,} came without audio; of {latest.key}: {latest.problem}"
        return said
