"""A scripted call to a saved phone number, against a stand-in for Twilio that joins the stream as the real one does."""

import json
from base64 import b64decode, b64encode
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.responses import JSONResponse
from starlette.routing import Route
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from calls.audio.mulaw import from_mulaw
from calls.audio.narrowband import PhoneEncoder
from calls.models import Agent
from calls.phone import ringing, twilio_api
from calls.scenarios.script import Script
from calls.session.dialling import place_test_call
from calls.session.sharing import hold_scripted_call
from calls.transports.media_streams import TwilioMessages
from calls.vendors.models import DailyCap
from calls.vendors.spending import OverCap, left_today
from tests.support.lockstep import step, tone
from tests.support.servers import serve_asgi
from tests.support.twilio_side import ACCOUNT_SID, AUTH_TOKEN, LINE, connect_account, signed, stream_of

NUMBER = "+12025550188"
SCRIPT = Script(name="keys", steps=(step("press", "5"), step("stay_silent", after_ms=500)))


@pytest.fixture
def twilio(workspace, live_url, settings, monkeypatch):
    state = SimpleNamespace(status="in-progress", token=AUTH_TOKEN, asked=[], heard=b"")

    async def answer(twiml):
        (url, parameters), messages = stream_of(twiml), TwilioMessages("0" * 32)
        assert all(len(name + value) < 500 for name, value in parameters.items())
        try:
            async with connect(url, additional_headers=signed(url, {}, state.token), proxy=None) as stream:
                greeting = messages.media(PhoneEncoder().encode(tone(0.3)))
                for text in (messages.connected(), messages.start(parameters), greeting):
                    await stream.send(text)
                async for text in stream:
                    state.heard += b64decode(json.loads(text)["media"]["payload"])
                    if abs(from_mulaw(state.heard[-1600:-1440])).max(initial=0) > 0.1:
                        await stream.send(messages.stop())
        except ConnectionClosed:
            pass
        state.status = "completed"

    async def calls(request):
        if request.headers["authorization"] != f"Basic {b64encode(f'{ACCOUNT_SID}:{AUTH_TOKEN}'.encode()).decode()}":
            return JSONResponse({"code": 20003, "message": "Authenticate"}, 401)
        state.asked += [form] if (form := dict(await request.form())) else []
        later = BackgroundTask(answer, form["Twiml"]) if "Twiml" in form and state.status == "in-progress" else None
        return JSONResponse({"sid": f"CA{1:032}", "status": state.status}, background=later)

    settings.PUBLIC_URL = live_url
    connect_account(workspace)
    Agent.objects.create(workspace=workspace, name="desk", address=f"tel:{NUMBER}")
    monkeypatch.setattr(ringing, "ASK_EVERY_S", 0.05)
    routes = [Route(f"/2010-04-01/Accounts/{ACCOUNT_SID}/Calls{{rest:path}}", calls, methods=["GET", "POST"])]
    with serve_asgi(Starlette(routes=routes)) as url:
        monkeypatch.setattr(twilio_api, "API_URL", url)
        yield state


def ring(workspace):
    call = place_test_call(workspace, agent=f"tel:{NUMBER}", scenario=SCRIPT)
    hold_scripted_call(call.pk)
    call.refresh_from_db()
    return call


def test_audio_and_keys_pass_both_ways_and_the_call_counts_towards_the_cap(workspace, twilio):
    left = left_today(workspace.pk)

    call = ring(workspace)

    assert (call.status, call.failure, call.agent.name) == ("done", "", "desk")
    assert (twilio.asked[0]["To"], twilio.asked[0]["From"]) == (NUMBER, LINE)
    assert abs(soundfile.read(call.recording.open())[0][:, 1]).max() > 0.1
    spectrum = abs(np.fft.rfft(from_mulaw(twilio.heard), 80_000))
    assert [(low + spectrum[10 * low : 10 * low + 7000].argmax() / 10) for low in (300, 1000)] == pytest.approx(
        [770, 1336], abs=10
    )
    assert left_today(workspace.pk) < left
    DailyCap.objects.create(workspace=workspace, dollars=0)
    with pytest.raises(OverCap):
        ring(workspace)


@pytest.mark.parametrize(("fault", "cause"), [({"status": "busy"}, "busy"), ({"token": "another"}, "did not reach")])
def test_a_call_that_never_joins_ends_with_the_cause_here_and_at_twilio(workspace, twilio, fault, cause):
    vars(twilio).update(fault)

    call = ring(workspace)

    assert (call.status, cause in call.failure, twilio.heard) == ("failed", True, b"")
    assert twilio.asked[-1] == {"Status": "completed"}
