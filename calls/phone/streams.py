"""The pass that lets one Media Stream join one call."""

from datetime import timedelta

from django.core import signing
from twilio.twiml.voice_response import VoiceResponse

from calls.models import Call
from calls.phone.models import TwilioAccount
from calls.phone.twilio_api import is_signed, public_url
from calls.record.records import claim_call

STREAM_PATH = "/ws/twilio/"
# Long enough for a phone to ring out.
CONNECT_WITHIN = timedelta(seconds=120)
_SALT = "calls.phone.stream"


def stream_url() -> str:
    return public_url(STREAM_PATH).replace("http", "ws", 1)


def stream_twiml(name: str, value: str) -> str:
    response = VoiceResponse()
    response.connect().stream(url=stream_url()).parameter(name=name, value=value)
    return str(response)


def connecting_twiml(call: Call) -> str:
    return stream_twiml("token", signing.dumps(str(call.pk), salt=_SALT))


def is_stream_signed(account: TwilioAccount, signature: str) -> bool:
    # Twilio signs the address with or without its last slash.
    return any(is_signed(account, url, {}, signature) for url in (stream_url(), stream_url().removesuffix("/")))


def admit_stream(token: str, signature: str) -> Call | None:
    """The call, now running, if the token and the signature hold. A call is claimed once, so a token works once."""
    try:
        call_id = signing.loads(token, salt=_SALT, max_age=CONNECT_WITHIN)
    except signing.BadSignature:
        return None
    account = TwilioAccount.objects.filter(workspace__in=Call.objects.filter(pk=call_id).values("workspace")).first()
    return claim_call(call_id) if account and is_stream_signed(account, signature) else None
