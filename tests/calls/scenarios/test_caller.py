import numpy as np
import pytest

from calls.scenarios.caller import REPLY_PATIENCE_S, VOICE_FINISHED_AFTER_S, ScriptedCaller
from calls.scenarios.conditions import SPEECH_DB, PoorConnection, through_phone
from calls.scenarios.script import LineCondition
from tests.support.lockstep import step, tone
from voicelab.audio.pcm import FRAME_S, FRAME_SAMPLES, gain, level_db, samples, silence


def perform(steps, voice_spans_s):
    """Each step is a second long. Returns the steps as played, and when the caller hung up."""
    caller = ScriptedCaller(steps, [tone(1)] * len(steps))
    for index in range(10_000):
        audible = any(start <= index * FRAME_S < end for start, end in voice_spans_s)
        if caller.next_frame(tone(FRAME_S) if audible else silence(FRAME_SAMPLES)) is None:
            return caller.events, index * FRAME_S
    raise AssertionError("the caller never hung up")


def test_the_caller_waits_for_the_voice_to_finish_through_its_pauses():
    [played], hung_up_s = perform([step("say")], [(0.5, 2), (2.6, 4), (7, 9)])

    assert played.at_s == pytest.approx(4 + VOICE_FINISHED_AFTER_S, abs=0.05)
    assert hung_up_s == pytest.approx(9 + VOICE_FINISHED_AFTER_S, abs=0.05)


def test_the_caller_starts_after_three_seconds_and_gives_up_on_a_mute_voice():
    [played], hung_up_s = perform([step("say")], [])

    assert played.at_s == pytest.approx(3, abs=0.03)
    assert hung_up_s == pytest.approx(4 + REPLY_PATIENCE_S, abs=0.05)


def test_a_cut_in_is_timed_from_the_voices_own_speech_however_slow_it_is():
    (_, cut_in), _ = perform([step("say"), step("cut_in", after_ms=800)], [(11, 15)])

    assert cut_in.exercised
    assert cut_in.at_s == pytest.approx(11.8, abs=0.03)


@pytest.mark.parametrize("voice_spans_s", [[], [(5, 5.5)]])
def test_a_cut_in_with_no_voice_to_cut_into_is_not_exercised(voice_spans_s):
    (_, cut_in), _ = perform([step("say"), step("cut_in", after_ms=800)], voice_spans_s)

    assert not cut_in.exercised


def test_a_reply_that_runs_on_through_a_cut_in_is_not_taken_for_the_next_one():
    (_, second), _ = perform([step("cut_in", after_ms=500), step("cut_in", after_ms=500)], [(0, 4), (7, 10)])

    assert second.at_s == pytest.approx(7.5, abs=0.03)


def carried(condition, caller, voice):
    line = PoorConnection(condition)
    pairs = zip(caller.reshape(-1, FRAME_SAMPLES), voice.reshape(-1, FRAME_SAMPLES), strict=True)
    return np.concatenate([line.carry(*pair) for pair in pairs])


def test_a_poor_line_adds_noise_echo_and_loss_as_set():
    quiet, loud = silence(samples(10)), tone(10)

    assert level_db(carried(LineCondition(noise_snr_db=15), quiet, quiet)) == pytest.approx(SPEECH_DB - 15, abs=0.5)
    assert carried(LineCondition(echo_db=-18), quiet, loud)[3200:] == pytest.approx(loud[:-3200] * gain(-18), abs=1e-6)
    lossy = carried(LineCondition(packet_loss_percent=20), loud, quiet).reshape(-1, FRAME_SAMPLES)
    assert np.mean(~lossy.any(axis=1)) == pytest.approx(0.2, abs=0.05)


@pytest.mark.parametrize(("hz", "passes"), [(100, False), (1000, True), (6000, False)])
def test_the_phone_band_keeps_only_the_middle(hz, passes):
    assert (level_db(through_phone(tone(1, hz))) > level_db(tone(1, hz)) - 1) is passes
