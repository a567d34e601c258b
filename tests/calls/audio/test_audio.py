import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calls.audio.ear import Ear
from calls.audio.mulaw import from_mulaw, to_mulaw
from calls.audio.pauses import tighten
from calls.audio.playback import Playback
from voicelab.audio.pcm import RATE_HZ, from_pcm16, samples, seconds, silence, to_pcm16


def ones(count):
    return np.ones(count, np.float32)


def test_mulaw_has_the_standards_codes_and_round_trips_each():
    assert to_mulaw(np.array([0, 1, -1], np.float32)) == bytes([0xFF, 0x80, 0x00])
    codes = bytes(code for code in range(256) if code != 0x7F)  # the other zero
    assert to_mulaw(from_mulaw(codes)) == codes


def test_samples_past_full_scale_clip_rather_than_wrap():
    assert from_pcm16(to_pcm16(np.array([2, -2, 0.5], np.float32))) == pytest.approx([1, -1, 0.5], abs=1e-4)


def test_a_piece_starts_when_it_is_ready_and_not_when_its_frame_began():
    playback = Playback()
    piece = playback.push(ones(400), ready_s=0.005)

    assert playback.pull(320, 0).tolist() == [0] * 80 + [1] * 240
    assert (piece.started_s, piece.played_samples, piece.done) == (0.005, 240, False)
    playback.clear()
    assert not playback.pull(320, 0.02).any()
    assert (piece.played_samples, piece.done) == (240, True)


def test_a_piece_that_the_far_end_has_not_confirmed_holds_back_the_queue():
    playback = Playback()
    playback.push(ones(10), ready_s=math.inf)
    playback.push(ones(10), ready_s=0)

    assert not playback.pull(320, 5).any()


@given(st.lists(st.integers(1, 900), max_size=8), st.integers(1, 500))
def test_queued_pieces_play_whole_in_order_and_without_gaps(lengths, frame):
    playback, audio = Playback(), np.arange(1, sum(lengths) + 1, dtype=np.float32)
    pieces = [playback.push(part, 0) for part in np.split(audio, np.cumsum(lengths))[:-1]]

    played = np.concatenate([playback.pull(frame, at / RATE_HZ) for at in range(0, len(audio) + 1, frame)])

    assert played[: len(audio)].tolist() == audio.tolist()
    assert all(piece.done for piece in pieces)


def test_tighten_trims_the_ends_and_shortens_only_long_pauses():
    word, gaps = ones(samples(0.1)), [silence(samples(s)) for s in (0.5, 0.1, 0.9, 0.3)]
    audio = np.concatenate([gaps[0], word, gaps[1], word, gaps[2], word, gaps[3]])

    assert seconds(tighten(audio, 0.2)) == pytest.approx(0.3 + 0.1 + 0.2, abs=0.01)
    assert len(tighten(silence(800), 0.2)) == len(tighten(silence(0), 0.2)) == 0


def test_the_ear_takes_neither_hiss_nor_clicks_for_speech():
    audio = np.random.default_rng(0).normal(0, 0.01, samples(4)).astype(np.float32)
    audio[:: samples(0.7)] = 0.9
    ear = Ear()

    stretches = [stretch for frame in audio.reshape(-1, 320) for stretch in ear.hear(frame)]

    assert stretches[-1].until_s == pytest.approx(4, abs=0.1)
    assert not any(stretch.speaking for stretch in stretches)
