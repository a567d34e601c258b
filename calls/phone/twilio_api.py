"""What the Lab asks of Twilio, and how it knows that a request came from there."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.exceptions import ValidationError
from twilio.base.exceptions import TwilioException, TwilioRestException
from twilio.request_validator import RequestValidator

from calls.phone.models import TwilioAccount

if TYPE_CHECKING:
    from twilio.rest import Client

API_URL = "https://api.twilio.com"
TIMEOUT_S = 15
NO_STREAM = "Twilio's stream did not reach the Lab. Check PUBLIC_URL, and that its proxy passes WebSockets."
# By Twilio's status, why a call ended that never got its stream.
UNANSWERED = {
    "busy": "The number was busy.",
    "no-answer": "Nobody answered.",
    "failed": "Twilio could not complete the call. Check the number, and the account's geographic permissions.",
    "canceled": "The call was cancelled at Twilio.",
    "completed": NO_STREAM,
}


def account_of(workspace_id: int) -> TwilioAccount:
    account = TwilioAccount.objects.filter(workspace=workspace_id).first()
    if account is None:
        raise ValidationError("This workspace has no Twilio account. An administrator can add one under Settings.")
    return account


def public_url(path: str) -> str:
    if not settings.PUBLIC_URL:
        raise ValidationError("Twilio cannot reach this Lab. Set PUBLIC_URL to its public https:// address.")
    return f"{settings.PUBLIC_URL}{path}"


def is_signed(account: TwilioAccount, url: str, form: Mapping[str, Any], signature: str) -> bool:
    # A token that cannot be decrypted reads as empty, and anybody could sign with that.
    return bool(
        account.auth_token and signature and RequestValidator(account.auth_token).validate(url, form, signature)
    )


@contextmanager
def client_for(account: TwilioAccount) -> Iterator["Client"]:
    """Turns a refusal or an outage into a ValidationError that names it."""
    # Deferred: the REST client is slow to import.
    from twilio.http.http_client import TwilioHttpClient
    from twilio.rest import Client

    client = Client(account.account_sid, account.auth_token or "none", http_client=TwilioHttpClient(timeout=TIMEOUT_S))
    client.api.base_url = API_URL
    try:
        yield client
    except TwilioRestException as error:
        raise ValidationError(f"Twilio refused (HTTP {error.status}, code {error.code}): {error.msg}") from error
    except (TwilioException, OSError) as error:
        raise ValidationError(f"Twilio could not be reached ({type(error).__name__}). Try again later.") from error


def ring(account: TwilioAccount, number: str, twiml: str, **options: Any) -> str:
    """Gives the call's SID."""
    with client_for(account) as client:
        return str(client.calls.create(to=number, from_=account.from_number, twiml=twiml, **options).sid)


def status_of(account: TwilioAccount, call_sid: str) -> str:
    with client_for(account) as client:
        return str(client.calls(call_sid).fetch().status)


def end_call(account: TwilioAccount, call_sid: str) -> None:
    """Whether it is queued, ringing or answered."""
    with client_for(account) as client:
        client.calls(call_sid).update(status="completed")


def check_account(account: TwilioAccount) -> str:
    """Gives the account's status, such as "active"."""
    with client_for(account) as client:
        return str(client.api.accounts(account.account_sid).fetch().status)
