"""Only speech starts a reply, holds the floor or talks over anyone."""

import numpy as np
import pytest

from reviews.analysis.assess import assess
from reviews.display.figures import caveats_of
from reviews.timeline import OverlapKind
from tests.reviews.audio import ANSWER, CALLER, LONG_ANSWER, OBJECTION, QUESTION, VOICE, beeps, music, ringing, typing
from voicelab.audio.pcm import gain

SOUNDS = [typing, music, beeps, ringing]
PHONE = {"rate": 8000, "codec": "pcm_mulaw"}


@pytest.mark.parametrize("format", [{}, PHONE])
@pytest.mark.parametrize("sound", SOUNDS)
def test_a_sound_that_fills_the_wait_is_no_reply_and_is_named(call, timeline_of, sound, format):
    end_s = call.caller_says(QUESTION, call.voice_says(LONG_ANSWER, 0.5) + 1)
    call.put(VOICE, end_s + 2.5, sound(2))
    call.voice_says(ANSWER, end_s + 4.5)
    (reply,) = assess(timeline_of(call, **format)).replies

    assert reply.wait_s == pytest.approx(4.5, abs=0.1)
    assert reply.filled_s == pytest.approx(2, abs=0.35)
    assert "a sound that is not speech" in caveats_of(reply)[0]


def test_a_silent_wait_is_not_said_to_be_filled(call, timeline_of):
    call.exchange(0.5, wait_s=3)
    call.tracks[:, VOICE] += np.random.default_rng(0).normal(size=len(call.tracks)) * gain(-50)
    (reply,) = assess(timeline_of(call)).replies

    assert (reply.wait_s, reply.filled_s) == (pytest.approx(3, abs=0.1), 0)


@pytest.mark.parametrize("sound", SOUNDS)
def test_a_sound_that_follows_the_voice_does_not_talk_over_the_caller(call, timeline_of, sound):
    end_s = call.voice_says(ANSWER, 0.5)
    call.put(VOICE, end_s, sound(6))
    call.caller_says(OBJECTION, end_s + 1)
    timeline = timeline_of(call)

    assert timeline.overlaps == ()
    assert [turn.end_s for turn in timeline.voice] == pytest.approx([end_s], abs=0.2)


@pytest.mark.parametrize("sound", SOUNDS)
def test_a_sound_after_the_callers_last_word_does_not_shorten_the_wait(call, timeline_of, sound):
    end_s = call.caller_says(QUESTION, 0.5)
    call.put(CALLER, end_s + 0.1, sound(6))
    call.voice_says(LONG_ANSWER, end_s + 3)
    timeline = timeline_of(call)

    assert [reply.wait_s for reply in timeline.replies] == pytest.approx([3], abs=0.15)
    assert timeline.cut_ins == ()
    assert {overlap.kind for overlap in timeline.overlaps} <= {OverlapKind.NOISE}


def test_music_as_loud_as_the_voice_parts_a_filler_from_its_answer(call, timeline_of):
    held_s = call.voice_says("One moment, please.", call.caller_says(QUESTION, 0.5) + 0.6)
    answer_s = call.put(VOICE, held_s + 0.1, music(9) * gain(8))
    call.voice_says(ANSWER, answer_s)

    assert [turn.start_s for turn in timeline_of(call).voice[1:]] == pytest.approx([answer_s], abs=0.15)
