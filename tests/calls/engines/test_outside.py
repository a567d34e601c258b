import asyncio
import json
from base64 import b64decode

import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.asyncio.server import serve

from calls.audio.narrowband import PhoneDecoder, PhoneEncoder
from calls.engines.outside import OutsideAgent
from calls.record.events import CallerSaid, ClockLagged, Notice, SettingsExchanged
from calls.record.snapshot import Snapshot
from calls.scenarios.script import Script
from calls.session.runner import Runner
from calls.transports.media_streams import BadMessage, read_message
from calls.transports.outgoing.base import Dial
from calls.transports.outgoing.media_streams import MediaStreams
from calls.transports.scripted import ScriptedTransport
from tests.support.far_ends.base import call_in_real_time
from tests.support.lockstep import LockstepClock, Tape, step, tone
from tests.support.stand_in_agent import FixedDelayAgent, agent_at
from voicelab.audio.pcm import level_db
from voicelab.web.network import LOOPBACK, free_port


class CountingStream(MediaStreams):
    obeyed = 0

    def read(self, message):
        yield from super().read(message)
        self.obeyed += 1


async def run(engine, steps, is_busy=lambda: False):
    async def tones(script):
        return [tone(0.6 * (spoken.action != "press")) for spoken in script.steps]

    tape, line = Tape(), ScriptedTransport(Script(name="test", steps=steps), tones, LockstepClock(is_busy))
    tape.ended = await Runner(line, engine, Snapshot(), tape).run()
    return tape


async def call(agent, *steps):
    async with agent.serving() as url:
        stream = CountingStream(Dial(url))
        return await run(
            OutsideAgent(stream),
            steps,
            lambda: len(agent.received) <= stream._messages._sequence or stream.obeyed < agent.sent,
        )


async def test_a_known_delay_is_what_the_recording_shows():
    tape = await call(FixedDelayAgent(tone(1), delay_ms=700, greets=True), step("say"))

    assert tape.sounds_s("voice", 0.3)[1][0] - tape.sounds_s("caller", 0.3)[0][1] == pytest.approx(0.7, abs=0.03)
    assert [event.settings for event in tape.of(SettingsExchanged)] == [{"delay_ms": 700}]


async def test_the_agent_gets_twilios_frames_and_its_marks_back_when_played_or_cleared():
    agent = FixedDelayAgent(tone(1), delay_ms=200, greets=True)

    tape = await call(agent, step("cut_in", after_ms=400), step("press", "7"))

    events = [message["event"] for message in agent.received]
    media = [message["media"] for message in agent.received if message["event"] == "media"]
    assert (events[:2], events[-1], events.count("dtmf")) == (["connected", "start"], "stop", 1)
    assert {len(b64decode(frame["payload"])) for frame in media} == {160}
    assert [frame["timestamp"] for frame in media] == [str(20 * n) for n in range(len(media))]
    marks_s = [0.02 * events[:at].count("media") for at, event in enumerate(events) if event == "mark"]
    (_, cleared_s), (start_s, played_s) = tape.sounds_s("voice", 0.3)
    assert (cleared_s, played_s - start_s) == pytest.approx((0.44, 1), abs=0.05)
    assert marks_s == pytest.approx([cleared_s, played_s], abs=0.03)


async def test_an_agent_that_is_not_there_fails_the_call_with_advice():
    tape = await run(agent_at(f"ws://{LOOPBACK}:{free_port()}/ws"), [step("say")])

    assert tape.ended.by == "fault"
    assert "Check that it is running" in tape.ended.reason


@pytest.mark.parametrize(
    ("misbehave", "by", "reason"),
    [
        (
            lambda socket: asyncio.gather(*(socket.send(b"\x12\x00") for _ in range(10))),
            "fault",
            "not Twilio Media Streams",
        ),
        (lambda socket: socket.close(1011), "fault", "was lost"),
        (lambda socket: socket.close(), "voice", "hung up"),
    ],
)
async def test_how_an_agent_leaves_is_recorded(misbehave, by, reason):
    async def agent(socket):
        await misbehave(socket)
        async for _ in socket:
            await asyncio.sleep(0)

    async with serve(agent, LOOPBACK, 0) as server:
        url = f"ws://{LOOPBACK}:{server.sockets[0].getsockname()[1]}"
        tape = await run(agent_at(url), [step("stay_silent", after_ms=600_000)])

    assert tape.ended.by == by
    assert reason in tape.ended.reason


async def test_audio_that_leaves_late_is_put_down_to_the_lab():
    class Slow(MediaStreams):
        frames = 0

        async def send_audio(self, audio):
            self.frames += 1
            await asyncio.sleep(0.3 * (self.frames == 5))
            if self.frames == 10:
                await self.close()

    async with FixedDelayAgent(tone(1), delay_ms=200).serving() as url:
        tape = await call_in_real_time(OutsideAgent(Slow(Dial(url))), step("stay_silent", after_ms=60_000))

    assert max(slip.lag_ms for slip in tape.of(ClockLagged)) > 100


def read(*messages):
    stream = MediaStreams(Dial("ws://agent.example"))
    stream.now_s = lambda: 10.0
    return [received for message in messages for received in stream.read(json.dumps(message))]


def test_a_mark_with_no_object_is_only_warned_of():
    [notice] = read({"event": "mark", "streamSid": "MZ1"}, {"event": "something new"})

    assert "mark event without" in notice.text


def test_an_agents_events_keep_the_streams_time_or_move_to_it_from_its_own_clock():
    said = {"type": "caller_said", "at_s": 2, "end_s": 3, "text": "Hello"}

    events = read({"event": "voicelab", "events": [said]}, {"event": "voicelab", "events": [said], "now_s": 4})

    assert events == [CallerSaid(at_s=2, end_s=3, text="Hello"), CallerSaid(at_s=8, end_s=9, text="Hello")]


def test_an_agent_cannot_report_the_labs_own_events_and_a_bad_one_costs_no_other():
    forged = {"type": "step_played", "at_s": 1, "step": 0, "action": "say"}
    said = {"type": "caller_said", "at_s": 2, "text": "Hello"}

    events = read({"event": "voicelab", "events": [forged, {**said, "at_s": -1}, {**said, "at_s": 1.8e9}, said]})

    assert [type(event) for event in events] == [Notice, Notice, CallerSaid]


def test_the_phone_codec_keeps_level_and_pitch_across_frames():
    encoder, decoder, audio = PhoneEncoder(), PhoneDecoder(), tone(1)

    carried = [decoder.decode(encoder.encode(frame)) for frame in audio.reshape(-1, 320)]

    assert level_db(carried[10][48:] - audio[3200:3472]) < level_db(audio) - 30


json_values = st.recursive(
    st.none() | st.integers() | st.text(max_size=6),
    lambda inner: st.dictionaries(st.sampled_from(["payload", "name", "digit", "streamSid", "timestamp"]), inner),
    max_leaves=4,
)


@given(st.sampled_from(["start", "media", "mark", "dtmf"]), json_values)
def test_a_message_is_either_whole_or_refused_by_name(event, body):
    try:
        assert getattr(read_message(json.dumps({"event": event, event: body})), event) is not None
    except BadMessage as error:
        assert event in str(error)  # noqa: PT017


@given(st.sampled_from(["media", "mark", "clear", "settings", "voicelab"]), json_values)
def test_no_body_of_an_agents_message_ends_the_call(event, body):
    assert len(read({"event": event, event: body, "events": [body]})) == 1
