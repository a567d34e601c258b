import numpy as np
import pytest

from reviews.analysis.assess import assess
from reviews.listening import listen
from reviews.report import Code
from reviews.timeline import FaultKind, OverlapKind
from tests.reviews.audio import ANSWER, CALLER, LONG_ANSWER, OBJECTION, VOICE, ringing, write_audio
from tests.support.conversation import only
from voicelab.audio.pcm import samples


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


def side_files(call, tmp_path, voice_track):
    caller = write_audio(tmp_path / "caller.wav", call.tracks[:, [CALLER]])
    return caller, write_audio(tmp_path / "voice.wav", voice_track[:, None])


def test_a_side_file_that_kept_only_what_was_said_gets_no_timings_and_no_score(call, tmp_path):
    call.converse(exchanges=4)
    spoken = call.tracks[:, VOICE][call.tracks[:, VOICE] != 0]
    report = assess(listen(side_files(call, tmp_path, spoken)))

    assert [finding.code for finding in report.findings] == [Code.TRACKS_MISALIGNED]
    assert report.score is None
    assert all(reply.wait_s is None for reply in report.replies)


def test_a_side_file_that_stops_at_its_last_word_lines_up(call, tmp_path):
    last_word_s = call.exchange(0.5, wait_s=0.7)
    call.caller_says(LONG_ANSWER, last_word_s + 1)
    timeline = listen(side_files(call, tmp_path, call.tracks[: samples(last_word_s), VOICE]))

    assert timeline.faults == ()
    assert [reply.wait_s for reply in timeline.replies] == pytest.approx([0.7], abs=0.005)


@pytest.mark.parametrize("channels", [[CALLER, VOICE], [VOICE]])
def test_a_call_that_only_rang_is_named_as_not_answered(call, tmp_path, channels):
    call.put(VOICE, 0.5, ringing(14))
    report = assess(listen(write_audio(tmp_path / "rang.wav", call.tracks[:, channels])))

    assert "only ringing" in only(report, Code.NOT_ANSWERED).evidence
    assert report.score is None
