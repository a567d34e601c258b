import numpy as np
import pytest

from calls.record.events import AgentSaid, CallerSaid
from reviews.analysis.assess import assess
from reviews.listening import arrange, hear, listen
from reviews.listening.transcribers import built_in_transcriber
from reviews.report import Code
from tests.reviews.audio import (
    ANSWER,
    CALLER,
    DIALOGUE,
    LONG_ANSWER,
    OBJECTION,
    QUESTION,
    VOICE,
    WAITS_S,
    ringing,
    write_audio,
)
from tests.support.conversation import codes

EITHER_SIDE = pytest.mark.parametrize(("order", "side"), [([CALLER, VOICE], "left"), ([VOICE, CALLER], "right")])


def waits_s(timeline):
    return [reply.wait_s for reply in timeline.replies]


@pytest.fixture
def saved(call, tmp_path):
    return lambda order: write_audio(tmp_path / "call.wav", call.tracks[:, order])


@EITHER_SIDE
def test_the_caller_of_an_inbound_call_is_found_on_either_side(call, saved, order, side):
    call.converse()
    timeline = listen(saved(order))

    assert (timeline.sides.caller, timeline.sides.chosen_by) == (side, "evidence")
    assert "greets" in timeline.sides.explanation
    assert waits_s(timeline) == pytest.approx(WAITS_S[:3], abs=0.005)


@EITHER_SIDE
def test_whoever_picks_up_an_outbound_call_is_the_caller(call, saved, order, side):
    call.put(CALLER, 0, ringing(8))
    call.converse(at_s=call.caller_says("Hello?", 9) + 0.8)

    assert listen(saved(order)).sides.caller == side


@EITHER_SIDE
def test_on_weak_evidence_the_caller_stays_on_the_left_and_the_review_says_so(call, saved, order, side):
    call.exchange(3.5, wait_s=0.7)
    sides = listen(saved(order)).sides

    assert (sides.caller, sides.chosen_by) == ("left", "default")
    assert "too weak" in sides.explanation


def test_a_given_side_overrules_the_evidence(call, saved):
    call.converse()
    path = saved([VOICE, CALLER])

    assert (listen(path, caller_channel="left").sides.caller, listen(path).sides.opposite) == ("left", "left")
    assert listen(path, caller_channel="second").sides.caller == "right"


def test_an_export_settles_what_the_sound_cannot(call, saved):
    asked_s = call.caller_says(QUESTION, 3.5)
    answered_s = call.voice_says(ANSWER, asked_s + 0.7)
    lines = [CallerSaid(at_s=3.5, end_s=asked_s, text="?"), AgentSaid(at_s=asked_s + 0.7, end_s=answered_s, text="!")]
    sides = hear(saved([VOICE, CALLER]), events=lines).sides

    assert (sides.caller, "export" in sides.explanation) == ("right", True)


def test_the_words_overturn_the_sound_when_the_caller_speaks_first(call, saved):
    asked_s = call.caller_says("I would like to book a repair, and I was wondering how much it is.", 0.5)
    call.voice_says("Thanks for calling. Let me check. Would you like Friday?", asked_s + 0.7)
    path = saved([VOICE, CALLER])
    timeline = listen(path, transcribe=built_in_transcriber())

    assert (listen(path).sides.caller, timeline.sides.caller) == ("left", "right")
    assert "a repair" in timeline.caller[0].text
    assert waits_s(timeline) == pytest.approx([0.7], abs=0.005)


@pytest.mark.parametrize(("gains", "format"), [([1], {}), ([1], {"rate": 8000}), ([1, 0.5], {})])
def test_a_mix_is_timed_and_scored_as_from_one_track(call, tmp_path, gains, format):
    call.converse(exchanges=4)
    path = write_audio(tmp_path / "mix.mp3", call.tracks.sum(axis=1)[:, None] * gains, codec="mp3", **format)
    report = assess(listen(path))

    assert [reply.wait_s for reply in report.replies] == pytest.approx(WAITS_S, abs=0.08)
    assert (report.caller_channel, report.sides.caller) == (None, "second")
    assert report.sides.explanation.startswith("From one track")
    assert set(codes(report)) == {Code.SLOW_REPLY, Code.ONE_TRACK}
    assert report.score < 100


def test_a_mix_withholds_who_talked_over_whom(call, tmp_path):
    now_s = call.converse()
    reply_s = call.caller_says(QUESTION, now_s + 1) + 0.7
    call.voice_says(LONG_ANSWER, reply_s)
    call.caller_says(OBJECTION, reply_s + 1)
    report = assess(listen(write_audio(tmp_path / "mix.wav", call.tracks.sum(axis=1)[:, None])))

    assert report.interruptions == report.backchannels == ()
    assert report.summary.ignored_interruptions is report.summary.cut_ins is None
    assert [reply.wait_s for reply in report.replies[:3]] == pytest.approx(WAITS_S[:3], abs=0.03)
    assert all(reply.withheld or reply.wait_s == pytest.approx(0.7, abs=0.03) for reply in report.replies[3:])


def test_the_speakers_of_a_mix_can_be_swapped_and_keep_their_words(call, tmp_path):
    call.converse()
    path = write_audio(tmp_path / "mix.wav", call.tracks.sum(axis=1)[:, None])
    heard = hear(path, transcribe=built_in_transcriber())

    assert "a repair" in arrange(heard).caller[0].text
    assert waits_s(listen(path, caller_channel=heard.sides.opposite)) == pytest.approx([1] * 3, abs=0.03)


@pytest.mark.parametrize("side", [CALLER, VOICE])
def test_one_side_alone_is_not_split_into_two_speakers(call, tmp_path, side):
    call.converse(exchanges=len(DIALOGUE))
    timeline = listen(write_audio(tmp_path / "side.wav", call.tracks[:, [side]]), transcribe=built_in_transcriber())

    assert timeline.replies == timeline.caller == ()
    assert "Friday" in timeline.unattributed[1].text or "help" in timeline.unattributed[0].text
    assert assess(timeline).score is None


def test_silence_and_noise_on_one_track_have_no_speakers(tmp_path):
    noise = np.random.default_rng(0).normal(size=(80_000, 1)) * 0.01

    assert listen(write_audio(tmp_path / "noise.wav", noise)).sides is None
