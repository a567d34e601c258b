import asyncio
import re
from base64 import b64encode
from functools import partial

import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from calls.audio.clock import WallClock
from calls.models import Call
from calls.phone import twilio_api
from calls.phone.models import TwilioAccount
from calls.phone.outbound import MOST_CODES_A_DAY, MOST_GUESSES
from calls.record.snapshot import Snapshot
from calls.scenarios.rehearsal import rehearse
from calls.scenarios.script import Script
from calls.session.runner import Runner
from calls.transports.scripted import ScriptedTransport
from tests.support.inputs import value_in
from tests.support.lockstep import Tape, step
from tests.support.servers import serve_asgi
from tests.support.stand_in_agent import agent_at
from tests.support.twilio_side import ACCOUNT_SID, AUTH_TOKEN, LINE, connect_account, signed, stream_of
from tests.support.waiting import wait_until
from voicelab.inference.servers import endpoints_for
from voicelab.profiles.drafts import create_draft
from voicelab.workspaces.founding import add_member
from voicelab.workspaces.models import Role

MINE = "+12025550177"


@pytest.fixture
def dialled(workspace, settings, monkeypatch):
    """The calls asked of a stand-in for Twilio's REST API."""
    requests = []

    async def create_call(request):
        if request.headers["authorization"] != f"Basic {b64encode(f'{ACCOUNT_SID}:{AUTH_TOKEN}'.encode()).decode()}":
            return JSONResponse({"code": 20003, "message": "Authenticate"}, 401)
        requests.append(dict(await request.form()))
        return JSONResponse({"sid": f"CA{len(requests):032}"}, 201)

    settings.PUBLIC_URL = "https://lab.example.com"
    connect_account(workspace)
    route = Route(f"/2010-04-01/Accounts/{ACCOUNT_SID}/Calls.json", create_call, methods=["POST"])
    with serve_asgi(Starlette(routes=[route])) as url:
        monkeypatch.setattr(twilio_api, "API_URL", url)
        yield requests


@pytest.fixture
def submit(client, operator):
    client.force_login(operator)
    return lambda **form: client.post("/lab/my-phone/", form)


def code_in(request):
    return "".join(re.findall(r"\d", request["Twiml"].partition("code is")[2]))


def test_only_a_confirmed_number_is_rung_and_it_is_rung_under_the_draft(workspace, dialled, submit):
    draft = create_draft(workspace, settings={"end_silence_ms": 800})
    submit(number="+1 (202) 555-0177")
    assert "Confirm your number first" in submit(draft=draft.pk).text

    submit(code=code_in(dialled[0]))
    assert "will likely cost $0.09" in submit(draft=draft.pk).text
    response = submit(draft=draft.pk, accept="")

    call = Call.objects.get()
    assert response.url == f"/lab/live/{call.pk}/"
    assert (call.is_test, call.snapshot["settings"]["end_silence_ms"]) == (True, {"value": 800, "source": "draft"})
    assert (dialled[1]["To"], dialled[1]["From"]) == (MINE, LINE)
    assert dialled[1]["StatusCallback"] == "https://lab.example.com/twilio/status/"
    assert stream_of(dialled[1]["Twiml"])[0] == "wss://lab.example.com/ws/twilio/"


@pytest.mark.usefixtures("model_server")
def test_a_call_placed_from_the_page_is_held_on_twilios_stream(workspace, dialled, submit, client, live_url, settings):
    settings.PUBLIC_URL = live_url
    draft = create_draft(workspace, settings={"greeting": "Hello there."})
    submit(number=MINE)
    submit(code=code_in(dialled[0]))
    notice = value_in(submit(draft=draft.pk).text, "notice")
    assert (len(dialled), Call.objects.count()) == (1, 0)
    live_page = submit(draft=draft.pk, notice=notice, accept="").url

    url, parameters = stream_of(dialled[1]["Twiml"])
    script = Script(name="listener", steps=(step("stay_silent", after_ms=500),))
    phone, heard = ScriptedTransport(script, partial(rehearse, endpoints_for(workspace.pk)), WallClock()), Tape()
    lab = agent_at(url, headers=signed(url, {}), parameters=parameters)

    async def listen():
        await Runner(phone, lab, Snapshot(), heard).run()

    asyncio.run(listen())

    call = wait_until(Call.objects.exclude(status__in=Call.OPEN).first, "the call to be closed")
    assert (call.status, call.failure, call.source, call.draft) == ("done", "", "phone", draft)
    assert heard.sounds_s("voice", 1)
    assert "Hello there." in client.get(f"{live_page}progress/").text
    assert client.get(live_page, follow=True).status_code == 200


def test_codes_can_be_neither_guessed_nor_used_to_pester(dialled, submit):
    submit(number=MINE)
    for _ in range(MOST_GUESSES):
        assert "not the code" in submit(code="wrong").text
    assert "tried too often" in submit(code=code_in(dialled[0])).text

    for _ in range(MOST_CODES_A_DAY + 2):
        response = submit(number=MINE)
    assert "Try again tomorrow" in response.text
    assert len(dialled) == MOST_CODES_A_DAY


def test_a_refusal_by_twilio_is_shown_and_kept_on_the_record(dialled, submit):
    submit(number=MINE)
    submit(code=code_in(dialled[0]))
    TwilioAccount.objects.update(auth_token="revoked")

    assert "code 20003" in submit(draft="", accept="").text
    assert "code 20003" in Call.objects.get(status="failed").failure


def test_the_auth_token_is_never_shown_and_survives_an_edit(client, workspace, operator):
    account = connect_account(workspace)
    add_member(workspace, operator, Role.ADMINISTRATOR)
    client.force_login(operator)
    page = f"/admin/phone/twilioaccount/{account.pk}/change/"

    assert AUTH_TOKEN not in client.get(page).text
    client.post(page, {"account_sid": ACCOUNT_SID, "from_number": "+1 202 555 0101"})

    assert list(TwilioAccount.objects.values_list("auth_token", "from_number")) == [(AUTH_TOKEN, "+12025550101")]
