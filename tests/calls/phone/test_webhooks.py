import json

import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from calls.models import Call
from calls.phone.streams import admit_stream
from calls.transports.media_streams import TwilioMessages
from tests.support.twilio_side import CALLER, LINE, call_form, connect_account, signed, stream_of
from voicelab.directory.models import Line
from voicelab.profiles.drafts import create_draft
from voicelab.profiles.editing import put_profile
from voicelab.workspaces.models import Workspace

PUBLIC_URL = "http://testserver"


@pytest.fixture(autouse=True)
def account(workspace, settings):
    settings.PUBLIC_URL = PUBLIC_URL
    return connect_account(workspace)


@pytest.fixture
def hook(client):
    def post(name, form, **signing):
        return client.post(f"/twilio/{name}/", form, headers=signed(f"{PUBLIC_URL}/twilio/{name}/", form, **signing))

    return post


def test_an_inbound_call_finds_its_line_purpose_and_contact_and_ignores_drafts(workspace, hook):
    Line.objects.update(purpose="support")
    put_profile(workspace, "contact", CALLER, {"end_silence_ms": 900})
    create_draft(workspace, scope="line", target=LINE, settings={"end_silence_ms": 3000})

    url, _ = stream_of(hook("voice", call_form()).content)

    call = Call.objects.get()
    assert url == "ws://testserver/ws/twilio/"
    assert (call.line.number, call.contact.number, call.purpose, call.is_test) == (LINE, CALLER, "support", False)
    assert call.snapshot["settings"]["end_silence_ms"] == {"value": 900, "source": "contact"}


@pytest.mark.parametrize("name", ["voice", "status"])
def test_a_forged_or_altered_webhook_is_refused(client, hook, account, name):
    form = call_form()
    altered = client.post(
        f"/twilio/{name}/", {**form, "From": "+12025550143"}, headers=signed(f"{PUBLIC_URL}/twilio/{name}/", form)
    )
    refused = [altered, hook(name, form, token="another-token"), client.post(f"/twilio/{name}/", form)]
    account.auth_token = ""
    account.save()
    refused.append(hook(name, form, token=""))

    assert [response.status_code for response in refused] == [403] * 4
    assert not Call.objects.exists()


def test_one_workspaces_account_cannot_reach_anothers_line(hook):
    Line.objects.create(workspace=Workspace.objects.create(name="Other"), number="+12025550177")

    assert b"<Reject" in hook("voice", call_form(To="+12025550177")).content
    assert not Call.objects.exists()


@pytest.mark.parametrize("withheld", ["anonymous", "+266696687", "client:desk"])
def test_a_withheld_number_gets_no_contact_and_so_nobodys_memory(hook, withheld):
    hook("voice", call_form(From=withheld))

    assert Call.objects.get().contact is None


def test_a_call_from_a_number_that_no_plan_knows_is_answered(hook):
    assert b"<Stream" in hook("voice", call_form(From="+15550100123")).content
    assert Call.objects.get().contact.number == "+15550100123"


def test_repeated_webhooks_make_one_call_and_close_it_once(hook):
    form = call_form()
    hook("voice", form)
    hook("voice", form)
    for status in ("ringing", "busy", "completed", "busy"):
        assert hook("status", {**form, "CallStatus": status}).status_code == 204

    assert list(Call.objects.values_list("status", "failure")) == [("failed", "The number was busy.")]


def test_a_stream_needs_the_token_and_the_signature_and_the_token_works_once(hook):
    url, parameters = stream_of(hook("voice", call_form()).content)
    token, signature = parameters["token"], signed(url, {})["X-Twilio-Signature"]

    assert admit_stream(token, "forged") is None
    assert admit_stream(token[:-2], signature) is None
    assert admit_stream(token, signature) == Call.objects.get(status="running")
    assert admit_stream(token, signature) is None


def test_the_socket_turns_strangers_away(live_url):
    url, twilio = f"{live_url.replace('http', 'ws')}/ws/twilio/", TwilioMessages("0" * 32)

    with pytest.raises(InvalidStatus, match="403"):
        connect(url, proxy=None).close()
    for opening in (twilio.start({"token": "guess"}), json.dumps({"event": "start"}), b"\0"):
        with connect(url, additional_headers={"X-Twilio-Signature": "x"}, proxy=None) as socket:
            socket.send(opening)
            with pytest.raises(ConnectionClosedError, match="1008"):
                socket.recv(timeout=30)
