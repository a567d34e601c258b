"""Cut-ins, stalls and dropouts, heard in audio."""

import numpy as np
import pytest

from reviews.analysis.assess import assess
from reviews.listening import listen
from reviews.listening.transcribers import built_in_transcriber
from reviews.report import Code
from tests.reviews.audio import ANSWER, GREETING, LONG_ANSWER, OBJECTION, QUESTION, VOICE, Recording, speech
from tests.support.conversation import codes, only
from voicelab.audio.pcm import samples, seconds
from voicelab.modelserver.catalog import DEFAULT_VOICE

WITH_AND_WITHOUT_WORDS = pytest.mark.parametrize("transcribe", [None, built_in_transcriber()], ids=["sound", "words"])
LONG_QUESTION = "I was hoping that you could tell me when the shop opens on a Saturday morning."


@pytest.fixture
def call():
    return Recording()


@pytest.fixture
def review(call, tmp_path):
    return lambda transcribe=None: assess(listen(call.save(tmp_path / "call.wav"), transcribe=transcribe))


def asked(call, question=QUESTION):
    return call.caller_says(question, call.voice_says(GREETING, 0.5) + 1)


@WITH_AND_WITHOUT_WORDS
def test_a_voice_that_breaks_off_and_goes_on_six_seconds_later_has_stalled(call, review, transcribe):
    reply_s = asked(call) + 0.7
    stop_s = call.voice_says(LONG_ANSWER, reply_s, stop_s=reply_s + 2.5)
    call.voice_says(ANSWER, stop_s + 6)
    report = review(transcribe)
    stall = only(report, Code.STALLED_REPLY)

    assert (stall.at_s, stall.end_s) == pytest.approx((stop_s, stop_s + 6), abs=0.02)
    assert codes(report) == [Code.STALLED_REPLY]
    assert report.score < 100


@WITH_AND_WITHOUT_WORDS
@pytest.mark.parametrize(("first", "then"), [("One moment, please.", LONG_ANSWER), (GREETING, "Are you still there?")])
def test_a_filler_or_a_prompt_to_a_silent_caller_is_no_stall(call, review, transcribe, first, then):
    call.voice_says(then, call.voice_says(first, asked(call) + 0.7) + 5)

    assert Code.STALLED_REPLY not in codes(review(transcribe))


def test_a_voice_that_stopped_for_the_caller_has_not_stalled(call, review):
    reply_s = asked(call) + 0.7
    stop_s = call.voice_says(LONG_ANSWER, reply_s, stop_s=reply_s + 2.3)
    call.caller_says("Yeah.", reply_s + 2)
    call.voice_says(ANSWER, stop_s + 4)

    assert codes(review()) == [Code.FALSE_STOP]


@pytest.mark.parametrize("lost", [False, True], ids=["delayed", "lost"])
def test_dropouts_inside_a_reply_are_choppy_audio(call, review, lost):
    audio, reply_s = speech(f"{LONG_ANSWER} {LONG_ANSWER}", DEFAULT_VOICE), asked(call) + 0.7
    pieces = np.split(audio, range(samples(0.7), len(audio), samples(0.7)))
    gaps = [
        np.zeros(samples(length_s)) for length_s in np.resize([0.15, 0.35] if lost else [0.15, 0.35, 1], len(pieces))
    ]
    kept = [piece[len(gap) * lost :] for piece, gap in zip(pieces, gaps, strict=True)]
    choppy = np.concatenate([part for pair in zip(gaps, kept, strict=True) for part in pair])
    call.put(VOICE, reply_s, choppy)
    report = review()

    assert reply_s < only(report, Code.CHOPPY_AUDIO).at_s < reply_s + seconds(choppy) / 2
    assert codes(report) == [Code.CHOPPY_AUDIO]
    assert report.score < 100


def test_the_pauses_of_whole_replies_are_not_choppy(call, review):
    call.converse(exchanges=2)

    assert codes(review()) == []


@WITH_AND_WITHOUT_WORDS
def test_a_voice_that_starts_over_the_caller_cuts_in_and_is_not_interrupted(call, review, transcribe):
    start_s = call.voice_says(GREETING, 0.5) + 1
    end_s = call.caller_says(LONG_QUESTION, start_s)
    call.voice_says(LONG_ANSWER, start_s + 1.2, stop_s=start_s + 2.2)
    call.voice_says(ANSWER, end_s + 0.8)
    report = review(transcribe)

    assert only(report, Code.CUT_IN).at_s == pytest.approx(start_s + 1.2, abs=0.01)
    assert report.interruptions == ()
    assert [reply.wait_s for reply in report.replies] == pytest.approx([0.8], abs=0.01)


def test_a_voice_that_starts_just_after_the_caller_goes_on_cuts_in(call, review):
    resumed_s = asked(call) + 1.1
    end_s = call.caller_says(OBJECTION, resumed_s)
    call.voice_says(LONG_ANSWER, resumed_s + 0.05, stop_s=resumed_s + 0.9)
    call.voice_says(ANSWER, end_s + 0.8)
    report = review()

    assert codes(report) == [Code.CUT_IN]
    assert "after a pause of 1.1 s" in report.findings[0].evidence
    assert report.interruptions == ()


def test_an_outbound_greeting_over_the_callees_hello_cuts_in(call, review):
    call.caller_says("Hello, this is the front desk.", 0.4)
    call.converse(exchanges=2, at_s=0.9)

    assert only(review(), Code.CUT_IN).at_s == pytest.approx(0.9, abs=0.01)


def test_a_reply_on_the_callers_last_syllable_and_a_murmur_are_no_cut_ins(call, review):
    end_s = asked(call, LONG_QUESTION)
    call.voice_says("Yes.", end_s - 3)
    call.voice_says(ANSWER, end_s - 0.15)

    assert Code.CUT_IN not in codes(review())


@pytest.mark.parametrize(
    ("notice_s", "transcribe", "ignored"),
    [(0, None, 0), (0.5, built_in_transcriber(), 0), (0.5, None, 1)],
    ids=["already playing", "by its words", "no sign of a notice"],
)
def test_an_opening_notice_is_no_reply_to_interrupt(call, review, notice_s, transcribe, ignored):
    call.converse(exchanges=2, at_s=notice_s, greeting=f"This call may be recorded for training purposes. {GREETING}")
    call.caller_says(QUESTION, 2)

    assert review(transcribe).summary.ignored_interruptions == ignored
