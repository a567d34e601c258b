import numpy as np
import pytest

from reviews.listening import listen
from reviews.listening.transcribers import built_in_transcriber
from reviews.timeline import FaultKind, OverlapKind
from tests.reviews.audio import ANSWER, CALLER, LONG_ANSWER, OBJECTION, VOICE, write_audio


def greet_and_answer(call):
    call.exchange(call.voice_says(LONG_ANSWER, 0.5) + 1, wait_s=0.7)
    return call


def garble(audio):
    """Keeps the loudness but not the waveform, as a low-rate codec on the way back does."""
    return audio * np.repeat(np.random.default_rng(3).choice([-1, 1], len(audio) // 320 + 1), 320)[: len(audio)]


def test_the_voice_returning_at_minus_18_db_is_echo_and_no_interruption(call, timeline_of):
    greet_and_answer(call).add_echo(-18, 0.2)
    timeline = timeline_of(call)
    (fault,) = timeline.faults

    assert (fault.kind, fault.spoiled_s) == (FaultKind.ECHO, ())
    assert "-18 dB, 200 ms late" in fault.detail
    assert timeline.overlaps == ()
    assert [reply.wait_s for reply in timeline.replies] == pytest.approx([0.7], abs=0.01)


@pytest.mark.parametrize(("level_db", "distort"), [(-8, np.asarray), (-22, garble)])
def test_an_interruption_is_timed_through_echo(call, timeline_of, level_db, distort):
    stop_s = call.voice_says(LONG_ANSWER, 0.5, stop_s=5.5)
    call.voice_says(ANSWER, call.caller_says(OBJECTION, 4.5) + 1)
    call.add_echo(level_db, 0.333, distort=distort)
    (overlap,) = timeline_of(call).overlaps

    assert overlap.kind is OverlapKind.INTERRUPTION
    assert overlap.talk_over_s == pytest.approx(stop_s - 4.5, abs=0.1)


def test_loud_echo_that_cannot_be_removed_spoils_the_time_under_it(call, timeline_of):
    greet_and_answer(call).add_echo(-5, 0.2, distort=garble)
    (fault,) = timeline_of(call).faults

    assert fault.kind is FaultKind.ECHO
    assert fault.spoiled_s[0][0] == pytest.approx(0.7, abs=0.03)


@pytest.mark.parametrize(("boost", "spoils"), [(8, False), (100, True)])
def test_clipping_is_reported_and_spoils_timings_only_when_severe(call, timeline_of, boost, spoils):
    greet_and_answer(call).tracks[:, CALLER] *= boost
    (fault,) = timeline_of(call).faults

    assert (fault.kind, bool(fault.spoiled_s)) == (FaultKind.CLIPPING, spoils)
    assert "caller's track" in fault.detail


@pytest.mark.parametrize("gains", [[1], [1, 1], [1, 0.5]])
def test_a_mix_has_words_but_no_timings(call, tmp_path, gains):
    call.exchange(0.5, wait_s=1)
    path = write_audio(tmp_path / "mix.mp3", call.tracks.sum(axis=1)[:, None] * gains, codec="mp3")
    timeline = listen(path, transcribe=built_in_transcriber())
    (fault,) = timeline.faults

    assert fault.kind is FaultKind.ONE_TRACK
    assert "a track for each side" in fault.detail
    assert timeline.caller == timeline.voice == timeline.replies == ()
    question, answer = timeline.unattributed
    assert "the shop" in question.text
    assert "every morning" in answer.text


def test_swapped_channels_draw_a_warning_until_the_caller_is_named(call, tmp_path):
    call.exchange(call.exchange(call.voice_says(LONG_ANSWER, 0.5) + 1, 0.7) + 1, 0.7)
    path = write_audio(tmp_path / "swapped.wav", call.tracks[:, [VOICE, CALLER]])
    corrected = listen(path, caller_channel="right")

    assert [fault.kind for fault in listen(path).faults] == [FaultKind.SWAPPED]
    assert corrected.faults == ()
    assert [reply.wait_s for reply in corrected.replies] == pytest.approx([0.7, 0.7], abs=0.005)


def test_a_caller_who_opens_and_closes_an_ungreeted_call_is_not_swapped(call, timeline_of):
    now_s = call.exchange(call.exchange(3, 0.7) + 1, 0.7)
    call.caller_says(OBJECTION, now_s + 1)

    assert timeline_of(call).faults == ()
