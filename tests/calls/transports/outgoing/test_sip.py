import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from calls.transports.outgoing.rtp import PacketOrder
from calls.transports.outgoing.sip.signalling import SipChannel
from tests.support.baresip import baresip
from tests.support.far_ends.base import call_in_real_time, until
from tests.support.lockstep import step
from tests.support.stand_in_agent import agent_at

needs_baresip = pytest.mark.skipif(not shutil.which("baresip"), reason="baresip is not installed")
OPTIONS = b"OPTIONS sip:a SIP/2.0\r\nl: 4\r\n\r\n\r\n\r\n"


@needs_baresip
@pytest.mark.parametrize(("codec", "suffix"), [("PCMU", ""), ("PCMA", ";transport=tcp")])
async def test_baresip_hears_the_caller_and_the_keys_and_is_hung_up_on(tmp_path, monkeypatch, codec, suffix):
    monkeypatch.setattr("calls.scenarios.caller.GREETING_PATIENCE_S", 0.1)
    monkeypatch.setattr("calls.scenarios.caller.REPLY_PATIENCE_S", 1)
    with baresip(tmp_path, codec=codec) as (address, log):
        tape = await call_in_real_time(agent_at(address + suffix), step("press", "7"), step("go_on", after_ms=300))
        await until(lambda: "terminated" in log())

    assert tape.ended.by == "caller"
    assert tape.sounds_s("voice", 1), "the echo"
    assert "'7'" in log()


@needs_baresip
async def test_baresip_with_no_codec_in_common_is_named(tmp_path):
    with baresip(tmp_path, codec="G722/16000/1") as (address, _):
        tape = await call_in_real_time(agent_at(address), step("say"))

    assert "does not accept G.711" in tape.ended.reason


@given(st.integers(0, 2 * len(OPTIONS)))
def test_messages_are_whole_wherever_tcp_splits_them(cut):
    taken, stream = [], OPTIONS + b"\r\n\r\n" + OPTIONS
    channel = SipChannel(taken.append, taken.append)

    channel.data_received(stream[:cut])
    channel.data_received(stream[cut:])

    assert [(message.method, message.body) for message in taken] == [("OPTIONS", b"\r\n\r\n")] * 2


def test_late_and_repeated_packets_are_dropped_across_the_wrap():
    order = PacketOrder()

    assert [number for number in (65534, 0, 65535, 0, 1, 30_000) if order.is_next(1, number)] == [65534, 0, 1, 30_000]
