from itertools import accumulate, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviews.listening import Heard, arrange
from reviews.listening.track import Track
from reviews.listening.words import with_words
from reviews.timeline import DecidedBy, OverlapKind, Speech

INTERRUPTION, BACKCHANNEL, NOISE = OverlapKind


def heard(caller, voice, **more):
    return Heard(duration_s=600, caller_spans=caller, voice_spans=voice, **more)


@pytest.mark.parametrize(
    ("text", "length_s", "voice_end_s", "kind", "judge"),
    [
        ("Wait!", 0.3, 9, INTERRUPTION, DecidedBy.WORDS),
        ("Not Monday.", 0.6, 9, INTERRUPTION, DecidedBy.WORDS),
        ("Okay, I see.", 1.2, 9, BACKCHANNEL, DecidedBy.WORDS),
        ("", 0.3, 9, BACKCHANNEL, DecidedBy.SOUND),
        ("[inaudible]", 1.2, 9, INTERRUPTION, DecidedBy.SOUND),
        ("Oakey", 0.3, 9, BACKCHANNEL, DecidedBy.SOUND),
        ("Oakey", 0.3, 2.4, INTERRUPTION, DecidedBy.SOUND),
    ],
)
def test_words_judge_an_overlap_unless_they_are_doubtful(text, length_s, voice_end_s, kind, judge):
    sound = (2, 2 + length_s)
    (overlap,) = arrange(heard([sound], [(0, voice_end_s)], caller_words=[Speech(*sound, text)])).overlaps

    assert (overlap.kind, overlap.judged_by) == (kind, judge)


def test_relabelling_makes_and_unmakes_a_turn():
    call = heard([(2, 2.3), (6, 7.5)], [(0, 2.4), (4, 6.4), (9, 11)], voice_cuts_s=[2.4, 6.4])
    relabelled = arrange(call, {2.0: INTERRUPTION, 6.0: NOISE})

    assert [reply.wait_s for reply in arrange(call).replies] == pytest.approx([1.5])
    assert [reply.wait_s for reply in relabelled.replies] == pytest.approx([1.7])
    assert [(overlap.judged_by, overlap.voice_stopped) for overlap in relabelled.overlaps] == [
        (DecidedBy.OPERATOR, True)
    ] * 2


def test_two_acknowledgements_are_not_one_interruption():
    overlaps = arrange(heard([(2, 2.3), (3, 3.3)], [(0, 9)])).overlaps

    assert [overlap.kind for overlap in overlaps] == [BACKCHANNEL] * 2


def test_a_voice_that_comes_to_its_own_end_has_not_stopped():
    (overlap,) = arrange(heard([(4.6, 4.9), (6.5, 8)], [(0, 5), (9, 11)])).overlaps

    assert not overlap.voice_stopped


def test_a_voice_that_restarts_at_once_after_a_backchannel_did_stop():
    (overlap,) = arrange(heard([(2, 2.3)], [(0, 2.2), (2.9, 6)], voice_cuts_s=[2.2])).overlaps

    assert overlap.voice_stopped
    assert overlap.talk_over_s == pytest.approx(0.2)


def test_only_one_sound_is_blamed_for_a_stop():
    call = heard([(2, 3.5)], [(0, 2.6)], noise_spans=[(1.4, 1.6)], voice_cuts_s=[2.6])

    assert [overlap.kind for overlap in arrange(call).overlaps if overlap.voice_stopped] == [INTERRUPTION]


def test_a_yes_on_the_last_syllable_of_a_question_answers_it():
    words = {"caller_words": [Speech(2.9, 3.3, "Yes.")], "voice_words": [Speech(0, 3, "Is that right?")]}
    timeline = arrange(heard([(2.9, 3.3)], [(0, 3), (4.3, 6)], **words))

    assert timeline.overlaps == ()
    assert [reply.wait_s for reply in timeline.replies] == pytest.approx([1])


def test_a_voice_that_resumes_over_the_caller_had_only_paused():
    (overlap,) = arrange(heard([(2.4, 5)], [(0, 2), (2.6, 4)])).overlaps

    assert overlap.talk_over_s == pytest.approx(1.6)


@pytest.mark.parametrize(("voice", "reported_s"), [([(0, 9)], 6), ([(0, 5.9), (6, 9)], 6.04)])
def test_a_reported_start_parts_a_reply_from_the_one_it_follows_at_once(voice, reported_s):
    call = heard([(1, 3)], voice)
    timeline = arrange(call, reply_starts_s=[0, reported_s])

    assert arrange(call).replies == ()
    assert [reply.wait_s for reply in timeline.replies] == [3]
    assert timeline.overlaps[0].talk_over_s == pytest.approx(5, abs=0.11)


def test_a_long_turn_is_transcribed_in_clips_that_whisper_can_hold():
    call = heard([], [(start_s, start_s + 2.7) for start_s in range(0, 90, 3)])
    track = Track(np.zeros(8000 * 90, np.int16), 8000)
    call = with_words(call, track, track, lambda clips: [str(len(clip) // 16_000) for clip in clips])
    (turn,) = arrange(call).voice
    lengths_s = list(map(int, turn.text.split()))

    assert max(lengths_s) < 30
    assert sum(lengths_s) == pytest.approx(90, abs=len(lengths_s))


def as_spans(steps_ms):
    moments_s = [total_ms / 1000 for total_ms in accumulate(steps_ms)]
    return list(zip(moments_s[::2], moments_s[1::2], strict=False))


SPANS = st.lists(st.integers(20, 3000), max_size=30).map(as_spans)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(SPANS, SPANS, SPANS, st.lists(st.floats(0, 40), max_size=4))
def test_any_spans_give_a_consistent_timeline(caller, voice, noises, reply_starts_s):
    call = heard(caller, voice, noise_spans=noises, voice_cuts_s=[end_s for _, end_s in voice[::2]])
    timeline = arrange(call, reply_starts_s=reply_starts_s)
    stopped = [overlap.voice for overlap in timeline.overlaps if overlap.voice_stopped]

    for turns in (timeline.caller, timeline.voice):
        assert all(before.start_s < before.end_s <= after.start_s for before, after in pairwise(turns))
    assert all(reply.wait_s >= 0 for reply in timeline.replies)
    assert all(overlap.talk_over_s > 0 for overlap in timeline.overlaps)
    assert len({reply.voice for reply in timeline.replies}) == len(timeline.replies)
    assert len(set(stopped)) == len(stopped)
