import numpy as np
import pytest

from calls.engines.base import CallFault
from calls.record.events import AgentSaid, CallerSaid, ReplyTimed, TalkedOver
from calls.transports.outgoing.base import Clear, Dial
from calls.transports.outgoing.pipecat.frames import PipecatFrame
from calls.transports.outgoing.pipecat.rtvi import RtviReader
from calls.transports.outgoing.pipecat.websocket import PipecatWebSocket
from tests.support.lockstep import tone
from voicelab.audio.pcm import FRAME_SAMPLES, samples, silence, to_pcm16

TURN = [
    (1.2, "user-started-speaking", None),
    (2.3, "user-transcription", {"text": "When do", "final": False}),
    (2.4, "user-transcription", {"text": "When do you open?", "final": True}),
    (2.8, "user-stopped-speaking", None),
    (3.0, "bot-llm-text", {"text": "At"}),
    (3.1, "bot-tts-started", None),
    (3.5, "bot-started-speaking", None),
    (3.6, "bot-tts-text", {"text": "At"}),
    (4.0, "bot-interrupted", None),
    (4.0, "bot-stopped-speaking", None),
]


def told(reader):
    """The caller speaks from 1 s to 2 s, on a noisy line."""
    noise = np.random.default_rng(0).normal(0, 0.008, samples(3)).astype(np.float32)
    for frame in (noise + np.concatenate([silence(samples(1)), tone(1), silence(samples(1))])).reshape(
        -1, FRAME_SAMPLES
    ):
        reader.caller_sent(frame)
    messages = (({"label": "rtvi-ai", "type": kind, "data": data}, at_s) for at_s, kind, data in TURN)
    return [received for message in messages for received in reader.read(*message)]


def test_rtvi_gives_the_words_and_the_stages_of_a_wait():
    heard, timed, clear, overlap, said = told(RtviReader())

    stages_ms = {"end_silence": 800, "first_token": 200, "first_clause": 100, "speech": 400}
    assert heard == CallerSaid(at_s=1, end_s=2, text="When do you open?")
    assert timed == ReplyTimed(at_s=3.5, caller_end_s=2, stages_ms=stages_ms)
    assert (clear, type(overlap), overlap.stop_s) == (Clear(), TalkedOver, 4)
    assert said == AgentSaid(at_s=3.5, end_s=4, text="At", cut_off=True)


def test_with_the_plug_in_nothing_is_told_twice():
    reader = RtviReader()
    list(reader.read({"event": "settings", "settings": {}, "platform": "pipecat"}, 0))

    assert told(reader) == [Clear()]


def test_frames_are_as_pipecats_own_serializer_writes_them():
    audio = PipecatFrame.FromString(
        bytes.fromhex("1225080112154f7574707574417564696f5261774672616d6523301a040100020020c0bb012801")
    ).audio

    assert (audio.audio, audio.sample_rate, audio.num_channels) == (b"\1\0\2\0", 24_000, 1)
    assert PipecatFrame.FromString(bytes.fromhex("2a1708021213496e74657272757074696f6e4672616d652330")).HasField(
        "interruption"
    )


def audio_frame(rate_hz, channels=1):
    audio = {"audio": to_pcm16(silence(rate_hz * channels)), "sample_rate": rate_hz, "num_channels": channels}
    return PipecatFrame(audio=audio).SerializeToString()


@pytest.mark.parametrize(("rate_hz", "channels"), [(8000, 1), (22_050, 1), (48_000, 2)])
def test_a_second_of_audio_lasts_a_second_at_any_rate(rate_hz, channels):
    played = PipecatWebSocket(Dial("pipecat+ws://bot.example")).read(audio_frame(rate_hz, channels))

    assert sum(map(len, played)) == pytest.approx(samples(1), abs=40)


@pytest.mark.parametrize(("message", "cause"), [('{"event": "media"}', "with ws://"), (audio_frame(7), "7 Hz")])
def test_another_serializer_or_codec_is_named(message, cause):
    with pytest.raises(CallFault, match=cause):
        list(PipecatWebSocket(Dial("pipecat+ws://bot.example")).read(message))
