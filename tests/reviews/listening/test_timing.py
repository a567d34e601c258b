import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviews.listening import Heard, arrange, hear
from reviews.listening.hearing import hear_tracks
from reviews.listening.track import Track
from reviews.listening.transcribers import built_in_transcriber
from reviews.timeline import DecidedBy, FaultKind, OverlapKind
from tests.reviews.audio import ANSWER, CALLER, LONG_ANSWER, OBJECTION, QUESTION, VOICE, bark, click
from voicelab.audio.pcm import RATE_HZ

PHONE = {"rate": 8000, "codec": "pcm_mulaw"}
WAITS_S = [0.1, 0.45, 3.3]


def waits_s(timeline):
    return [reply.wait_s for reply in timeline.replies]


def converse(call):
    now_s = call.voice_says(ANSWER, 0.5)
    for wait_s in WAITS_S:
        now_s = call.exchange(now_s + 1.2, wait_s)
    return call


def test_waits_are_right_to_a_few_milliseconds_on_a_clean_line(call, timeline_of):
    timeline = timeline_of(converse(call))

    assert waits_s(timeline) == pytest.approx(WAITS_S, abs=0.005)
    assert timeline.overlaps == timeline.cut_ins == timeline.faults == ()


@pytest.mark.parametrize("slope", [0, 0.5, 1])
def test_waits_hold_in_noise_on_the_phone(call, timeline_of, slope):
    converse(call).add_noise(-38, slope=slope)
    timeline = timeline_of(call, **PHONE)

    assert waits_s(timeline) == pytest.approx(WAITS_S, abs=0.1)
    assert timeline.overlaps == timeline.faults == ()


def test_a_quiet_caller_is_heard(call, timeline_of):
    converse(call).tracks[:, CALLER] *= 0.05
    call.add_noise(-78, slope=0)

    assert waits_s(timeline_of(call)) == pytest.approx(WAITS_S, abs=0.08)


def test_a_constant_offset_changes_nothing(call, timeline_of):
    converse(call).tracks += 0.05

    assert waits_s(timeline_of(call)) == pytest.approx(WAITS_S, abs=0.005)


def test_a_180_ms_yes_at_8_khz_is_a_turn(call, timeline_of):
    start_s = call.voice_says(ANSWER, 0.5) + 1
    call.caller_says("Yes.", start_s)
    call.tracks[round((start_s + 0.18) * RATE_HZ) :, CALLER] = 0
    call.voice_says(ANSWER, start_s + 5.18)

    assert waits_s(timeline_of(call, **PHONE)) == pytest.approx([5], abs=0.03)


@pytest.mark.parametrize("sound", [bark, click])
def test_a_noise_in_the_wait_does_not_shorten_it(call, timeline_of, sound):
    end_s = call.caller_says(QUESTION, 0.5)
    call.put(CALLER, end_s + 0.9, sound())
    call.voice_says(ANSWER, end_s + 3)

    assert waits_s(timeline_of(call)) == pytest.approx([3], abs=0.005)


def test_a_breath_before_the_answer_is_part_of_the_wait(call, timeline_of):
    end_s = call.caller_says(QUESTION, 0.5)
    call.put(VOICE, end_s + 0.5, np.random.default_rng(0).normal(size=5000) * 0.007)
    call.voice_says(ANSWER, end_s + 1)

    assert waits_s(timeline_of(call)) == pytest.approx([1], abs=0.005)


def test_a_ringing_tone_is_not_a_reply(call, timeline_of):
    end_s = call.caller_says(QUESTION, 0.5)
    time_s = np.arange(RATE_HZ) / RATE_HZ
    call.put(VOICE, end_s + 0.5, 0.05 * (np.sin(2 * np.pi * 440 * time_s) + np.sin(2 * np.pi * 480 * time_s)))
    call.voice_says(ANSWER, end_s + 3)

    assert waits_s(timeline_of(call)) == pytest.approx([3], abs=0.005)


def test_a_pause_is_bridged_in_the_turn_but_kept_in_the_spans(call, tmp_path):
    pause_s = call.caller_says(QUESTION, 0.5)
    call.exchange(pause_s + 0.8, wait_s=0.6)
    heard = hear(call.save(tmp_path / "call.wav"))

    assert len(arrange(heard).caller) == 1
    assert any(end_s == pytest.approx(pause_s, abs=0.005) for _, end_s in heard.caller_spans)


@pytest.mark.parametrize(("stops_after_s", "stopped"), [(0.3, True), (4, False)])
def test_a_yeah_is_a_backchannel_whether_or_not_the_voice_stops(call, timeline_of, stops_after_s, stopped):
    call.voice_says(LONG_ANSWER, 0.5, stop_s=1.5 + stops_after_s)
    call.caller_says("Yeah.", 1.5)
    timeline = timeline_of(call)

    assert [(overlap.kind, overlap.voice_stopped) for overlap in timeline.overlaps] == [
        (OverlapKind.BACKCHANNEL, stopped)
    ]
    assert timeline.caller == ()


def test_a_bark_that_stops_the_voice_is_a_noise(call, timeline_of):
    call.voice_says(LONG_ANSWER, 0.5, stop_s=1.8)
    call.put(CALLER, 1.5, bark())
    (overlap,) = timeline_of(call).overlaps

    assert (overlap.kind, overlap.voice_stopped) == (OverlapKind.NOISE, True)


@pytest.mark.parametrize("stops_after_s", [0.05, 0.6, 1.7, 3.5])
def test_a_quick_reply_after_an_interruption_is_a_new_turn(call, timeline_of, stops_after_s):
    stop_s = call.voice_says(LONG_ANSWER, 0.5, stop_s=1.5 + stops_after_s)
    end_s = call.caller_says(OBJECTION, 1.5)
    reply_s = end_s + 0.1 if end_s > stop_s else stop_s + 0.6
    call.voice_says(ANSWER, reply_s)
    timeline = timeline_of(call)
    (overlap,) = timeline.overlaps

    assert overlap.kind is OverlapKind.INTERRUPTION
    assert overlap.talk_over_s == pytest.approx(stop_s - 1.5, abs=0.01)
    assert waits_s(timeline) == pytest.approx([reply_s - end_s], abs=0.005)


def test_a_voice_that_starts_in_a_pause_and_stops_again_has_cut_in(call, timeline_of):
    pause_s = call.caller_says(QUESTION, 0.5)
    call.voice_says(LONG_ANSWER, pause_s + 0.4, stop_s=pause_s + 1.1)
    call.exchange(pause_s + 0.8, wait_s=0.5)
    timeline = timeline_of(call)
    (cut_in,) = timeline.cut_ins

    assert (cut_in.voice_start_s, cut_in.caller_resumed_s) == pytest.approx((pause_s + 0.4, pause_s + 0.8), abs=0.005)
    assert waits_s(timeline) == pytest.approx([0.4, 0.5], abs=0.005)


def test_words_tell_stop_from_okay_where_sound_cannot(call, timeline_of):
    call.voice_says(LONG_ANSWER, 0.5)
    call.caller_says("Yeah.", 1.5)
    call.caller_says("Stop.", 3.5)
    by_sound, by_words = timeline_of(call), timeline_of(call, transcribe=built_in_transcriber())

    assert [overlap.kind for overlap in by_sound.overlaps] == [OverlapKind.BACKCHANNEL] * 2
    assert [overlap.kind for overlap in by_words.overlaps] == [OverlapKind.BACKCHANNEL, OverlapKind.INTERRUPTION]
    assert {overlap.judged_by for overlap in by_words.overlaps} == {DecidedBy.WORDS}
    assert "every morning" in by_words.voice[0].text


def test_the_same_file_is_heard_the_same_byte_for_byte(call, tmp_path):
    converse(call).add_noise(-40)
    call.add_echo(-15, 0.1)
    path = call.save(tmp_path / "call.wav")
    heard = hear(path)

    assert {fault.kind for fault in heard.faults} == {FaultKind.ECHO}
    assert hear(path).model_dump_json() == heard.model_dump_json()
    assert Heard.model_validate_json(heard.model_dump_json()) == heard


BURSTS = st.lists(st.tuples(st.integers(400, 9000), st.sampled_from([0, 1, 300, 9000, 90_000])), min_size=1, max_size=9)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(BURSTS, BURSTS, st.sampled_from([8000, 16_000]))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_audio_gives_ordered_spans_inside_the_recording(left, right, rate):
    rng = np.random.default_rng(0)
    sides = [np.concatenate([rng.normal(size=size) * level for size, level in side]) for side in (left, right)]
    length = max(rate // 10, *map(len, sides))
    heard = hear_tracks([Track(np.resize(side, length).clip(-32768, 32767).astype(np.int16), rate) for side in sides])

    for spans in (heard.caller_spans, heard.voice_spans, heard.noise_spans):
        moments_s = [0, *(moment_s for span in spans for moment_s in span), heard.duration_s]
        assert moments_s == sorted(moments_s)
