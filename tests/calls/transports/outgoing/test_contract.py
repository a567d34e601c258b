"""What every outgoing transport must do. Each situation is one real-time call to every far end, all at once."""

import asyncio
import json
import re
import ssl
from types import SimpleNamespace

import numpy as np
import pytest
import trustme

from calls.agents.schemes import scheme_of
from calls.agents.secrets import AgentSecrets
from calls.engines.base import CallFault
from calls.record.events import AgentSaid, AudioHeld, Notice, SettingsExchanged
from calls.transports.outgoing import livekit_room
from calls.transports.outgoing.base import Dial
from calls.transports.outgoing.pipecat import webrtc
from calls.transports.outgoing.probing import probe
from calls.transports.outgoing.sip import transport as sip
from tests.support.conversation import Conversation
from tests.support.far_ends.base import AGENT_HZ, SECRET, call_in_real_time, until
from tests.support.far_ends.table import FAR_ENDS
from tests.support.hosted.base import PROMPT, HostedEnd
from tests.support.hosted.table import HOSTED_ENDS
from tests.support.lockstep import Tape, step
from tests.support.stand_in_agent import agent_at
from voicelab.audio.pcm import RATE_HZ, samples
from voicelab.web.network import LOOPBACK, free_port

SETTINGS = {"end_silence_ms": 350, "instructions": "Say “hi”.\nThen stop."}
STAY = step("stay_silent", after_ms=60_000)
OVER_RTP = ["small_webrtc", "livekit", "sip_udp", "sip_tcp", "retell"]
OVER_HTTP = [name for name in FAR_ENDS if not name.startswith("sip")]


def drop_only_once_heard(end, tape):
    """On a busy machine the drop would overtake a greeting that is still in a jitter buffer."""
    drop = end.drop

    async def once_heard():
        await until(lambda: tape.frames and tape.sounds_s("voice", 0.3))
        await drop()

    end.drop = once_heard


async def call(end, *steps):
    tape = Tape()
    if end.failure == "drop":
        drop_only_once_heard(end, tape)
    async with end.serving() as address:
        is_hosted = isinstance(end, HostedEnd)
        settings = {"instructions": SETTINGS["instructions"], end.wait_setting: end.quick} if is_hosted else SETTINGS
        await call_in_real_time(agent_at(address, settings, "call-1", **end.secrets), *steps, tape=tape)
        await until(lambda: not (end.open_calls or (is_hosted and end.leftovers)))
    return SimpleNamespace(end=end, tape=tape, ended=tape.ended, scheme=scheme_of(address))


def calls(names, *steps, **options):
    async def all_at_once(some):
        held = await asyncio.gather(*(call(FAR_ENDS[name](**options), *steps) for name in some))
        return dict(zip(some, held, strict=True))

    # Apart, because checking a request against an SDK's types holds up the event loop.
    hosted = [name for name in names if name in HOSTED_ENDS]
    return asyncio.run(all_at_once([name for name in names if name not in hosted])) | asyncio.run(all_at_once(hosted))


@pytest.fixture(scope="module")
def whole():
    return calls(FAR_ENDS, step("press", "7#"), step("go_on", after_ms=400))


@pytest.fixture(scope="module")
def hung_up():
    return calls(FAR_ENDS, STAY, failure="hang_up")


@pytest.fixture(scope="module")
def dropped():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(webrtc, "SILENT_LINK_S", 2)
        patch.setattr(sip, "ASK_AFTER_S", 0.7)
        return calls(FAR_ENDS, STAY, failure="drop")


@pytest.fixture(scope="module")
def one_way():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(webrtc, "SILENT_LINK_S", 0.5)
        patch.setattr(livekit_room, "AGENT_JOINS_S", 0.5)
        patch.setattr(sip, "ASK_AFTER_S", 1.5)
        patch.setattr(sip, "ONE_WAY_AFTER_S", 1)
        return calls(OVER_RTP, STAY, failure="one_way")


@pytest.mark.parametrize("name", FAR_ENDS)
def test_audio_and_keys_reach_the_agent_and_its_answer_is_recorded(whole, name):
    held = whole[name]

    [(_, asked_s)] = held.tape.sounds_s("caller", 0.3)
    answer = held.tape.track("voice")[samples(asked_s) :]
    pitch_hz = np.abs(np.fft.rfft(answer)).argmax() * RATE_HZ / len(answer)
    assert (held.ended.by, held.end.keys) == ("caller", "7#" * held.end.takes_keys)
    assert held.end.takes_keys != any("no key presses" in notice.text for notice in held.tape.of(Notice))
    assert (pitch_hz, np.abs(answer).max()) == (pytest.approx(AGENT_HZ, abs=10), pytest.approx(0.1, abs=0.05))


@pytest.mark.parametrize("name", [name for name in FAR_ENDS if name not in HOSTED_ENDS])
def test_the_agent_is_handed_the_call_and_its_settings_and_what_it_reports_is_kept(whole, name):
    held = whole[name]

    assert held.end.opening["voicelab_call_id"] == "call-1"
    assert held.scheme.takes_settings == ("voicelab_settings" in held.end.opening)
    if held.scheme.takes_settings:
        assert json.loads(held.end.opening["voicelab_settings"]) == SETTINGS
        assert [(told.settings, told.version) for told in held.tape.of(SettingsExchanged)] == [(SETTINGS, "7")]
        assert held.tape.of(AgentSaid) == [AgentSaid(at_s=0.1, text="Hello.")]


@pytest.mark.parametrize("name", HOSTED_ENDS)
def test_a_hosted_agent_gets_the_settings_for_one_call_and_nothing_is_left_however_it_ends(
    whole, hung_up, dropped, name
):
    for held in (whole[name], hung_up[name], dropped[name]):
        [told] = held.tape.of(SettingsExchanged)
        *live, rest = held.end.settings()

        assert held.end.call_settings == (held.end.quick, SETTINGS["instructions"], rest)
        assert (live, held.end.leftovers) == ([held.end.usual, PROMPT], [])
        assert (held.end.variables["voicelab_call_id"], held.end.keys_seen_by_storage) == ("call-1", 0)
        # Retell does not say whether it took an override.
        confirmed = None if name == "retell" else held.end.quick
        assert (told.settings.get(held.end.wait_setting), told.version) == (confirmed, held.end.version)


@pytest.mark.parametrize("name", FAR_ENDS)
def test_an_agent_that_hangs_up_ends_the_call(hung_up, name):
    assert hung_up[name].ended.by == "voice"


@pytest.mark.parametrize("name", FAR_ENDS)
def test_a_dropped_link_ends_the_call_with_the_cause_and_keeps_its_audio(dropped, name):
    assert (dropped[name].ended.by, "was lost" in dropped[name].ended.reason) == ("fault", True)
    assert dropped[name].tape.sounds_s("voice", 0.3)


@pytest.mark.parametrize("name", OVER_RTP)
def test_one_way_audio_is_named(one_way, name):
    assert (one_way[name].ended.by, "one-way" in one_way[name].ended.reason) == ("fault", True)


async def refusal(address, secrets):
    with pytest.raises(CallFault) as raised:
        await probe(Dial(address, AgentSecrets(**secrets)))
    assert SECRET not in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize("name", FAR_ENDS)
async def test_a_wrong_key_and_a_wrong_address_are_named(name):
    end = FAR_ENDS[name]()
    async with end.serving() as address:
        elsewhere = re.sub(r":\d+", f":{free_port()}", address)
        secrets = end.secrets | {"api_address": f"http://{LOOPBACK}:{free_port()}"}

        assert re.search("refused the (call.*(secrets|password)|API key)", await refusal(address, end.wrong_secrets))
        assert "could not be reached" in await refusal(elsewhere, secrets)
        assert not end.open_calls


@pytest.mark.parametrize("name", OVER_HTTP)
async def test_an_untrusted_certificate_is_named(name):
    end, tls = FAR_ENDS[name](), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert(LOOPBACK).configure_cert(tls)
    async with end.serving(tls) as address:
        assert "certificate of" in await refusal(address, end.secrets)


@pytest.mark.parametrize(
    ("name", "failure", "cause"),
    [
        ("sip_tcp", "486 Busy Here", "The line is busy (SIP 486 Busy Here)"),
        ("sip_tcp", "404 Not Found", "Nobody has this address"),
        ("sip_tcp", "488 Not Acceptable Here", "does not accept G.711"),
        ("sip_tcp", "wrong_codec", "does not accept G.711"),
        ("sip_tcp", "rings", "nobody answered"),
        ("retell", "486 Busy Here", "The line is busy"),
        ("elevenlabs", "wrong_codec", "audio format, opus_48000, is not one that the Lab has"),
        ("small_webrtc", "wrong_codec", "No WebRTC session could be agreed"),
    ],
)
async def test_a_call_that_is_not_taken_says_why_and_leaves_no_dialog(monkeypatch, name, failure, cause):
    if failure == "rings":
        monkeypatch.setattr(sip, "RINGING_S", 1)

    assert cause in (await call(FAR_ENDS[name](failure=failure), STAY)).ended.reason


async def test_a_livekit_agent_that_is_not_running_is_named_and_its_room_deleted(monkeypatch):
    monkeypatch.setattr(livekit_room, "AGENT_JOINS_S", 0.1)
    end = FAR_ENDS["livekit"]()
    async with end.serving() as address:
        assert "a worker with the agent_name 'front-desk-2'" in await refusal(f"{address}-2", end.secrets)
        assert not end.rooms


async def test_the_environments_livekit_key_signs_for_no_other_server(monkeypatch):
    end = FAR_ENDS["livekit"]()
    for name, value in {"URL": "wss://mine.invalid", "API_KEY": "APIkey", "API_SECRET": SECRET}.items():
        monkeypatch.setenv(f"LIVEKIT_{name}", value)
    async with end.serving() as address:
        assert "needs an API key" in await refusal(address, {})


def test_webrtc_offers_only_this_machines_own_addresses(whole):
    assert set(re.findall(r"typ (\w+)", whole["small_webrtc"].end.offered_sdp)) == {"host"}


async def test_an_ice_server_that_is_no_address_is_named():
    assert "ICE server" in await refusal(f"pipecat+http://{LOOPBACK}:{free_port()}/", {"ice_servers": ["nonsense"]})


async def test_a_probe_tells_what_it_heard():
    end = FAR_ENDS["media_streams"]()
    async with end.serving() as address:
        probed = await probe(Dial(address, AgentSecrets(**end.secrets), settings=SETTINGS), listen_s=1)

    assert (probed.heard_audio, probed.settings, probed.version) == (True, SETTINGS, "7")


def test_livekits_buffer_is_measured_and_a_review_leaves_it_out_of_the_wait(whole):
    talk = Conversation().turns(2, 1.0)
    held = whole["livekit"].tape.of(AudioHeld)[-1]

    replies = talk.log(held.model_copy(update={"at_s": talk.voice[-1].start_s - 0.1})).review().replies

    assert held.held_ms > 0
    assert [reply.wait_s for reply in replies] == pytest.approx([1.0, max(0, 1.0 - held.held_ms / 1000)])
