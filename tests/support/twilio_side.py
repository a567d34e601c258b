"""Twilio's part in an inbound call, played against a Lab on loopback."""

from uuid import uuid4
from xml.etree import ElementTree

import httpx
from twilio.request_validator import RequestValidator

from calls.phone.models import TwilioAccount
from tests.support.stand_in_agent import agent_at
from voicelab.directory.finding import get_or_create_line

ACCOUNT_SID = "AC" + "0" * 32
AUTH_TOKEN = "twilio-auth-token"
LINE, CALLER = "+12025550100", "+12025550142"


def connect_account(workspace):
    get_or_create_line(workspace, LINE)
    return TwilioAccount.objects.create(
        workspace=workspace, account_sid=ACCOUNT_SID, auth_token=AUTH_TOKEN, from_number=LINE
    )


def signed(url, form, token=AUTH_TOKEN):
    return {"X-Twilio-Signature": RequestValidator(token).compute_signature(url, form)}


def call_form(**fields):
    return {"AccountSid": ACCOUNT_SID, "CallSid": f"CA{uuid4().hex}", "From": CALLER, "To": LINE, **fields}


def stream_of(twiml):
    """The address and parameters of a `<Connect><Stream>`."""
    stream = ElementTree.fromstring(twiml).find("Connect/Stream")
    return stream.get("url"), {parameter.get("name"): parameter.get("value") for parameter in stream}


def dial_in(lab_url, **fields):
    """Announce a call to the Lab, and give the Lab as an outside agent on the other end of the stream."""
    hook, form = f"{lab_url}/twilio/voice/", call_form(**fields)
    answer = httpx.post(hook, data=form, headers=signed(hook, form), trust_env=False, timeout=60).raise_for_status()
    url, parameters = stream_of(answer.text)
    return agent_at(url, headers=signed(url, {}), parameters=parameters)
