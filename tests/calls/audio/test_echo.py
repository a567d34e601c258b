import numpy as np
import pytest
from scipy.signal import lfilter

from calls.audio.echo import EchoCanceller
from voicelab.audio.pcm import RATE_HZ, gain, level_db, samples

LENGTH = samples(4)


def speech(seed):
    """Noise with the slope of a voice, in syllables."""
    syllables = np.abs(np.sin(np.arange(LENGTH) / RATE_HZ * np.pi * (3 + seed)))
    sound = lfilter([1], [1, -0.9], np.random.default_rng(seed).normal(size=LENGTH)) * syllables
    return (sound * gain(-20 - level_db(sound))).astype(np.float32)


def cleaned(heard, played, frame_samples=320):
    canceller, audio = EchoCanceller(), np.zeros(0, np.float32)
    for at in range(0, LENGTH, frame_samples):
        latest, correction = canceller.clean(heard[at : at + frame_samples], played[at : at + frame_samples])
        kept = max(0, len(audio) - len(correction))
        audio = np.concatenate([audio[:kept], correction[len(correction) - (len(audio) - kept) :], latest])
    return audio


def test_without_an_echo_the_caller_passes_untouched():
    assert np.array_equal(cleaned(speech(0), speech(1)), speech(0))


@pytest.mark.parametrize(("delay_s", "frame_samples"), [(0, 320), (0.2, 250), (0.4, 320), (0.7, 960)])
def test_an_echo_is_removed_from_its_first_sound_and_the_clock_is_kept(delay_s, frame_samples):
    played = speech(1)
    echo = np.pad(played, (samples(delay_s), 0))[:LENGTH] * gain(-6)

    audio = cleaned(echo, played, frame_samples)

    assert level_db(audio) < level_db(echo) - 30
    assert LENGTH - 160 < len(audio) <= LENGTH


def test_a_speakerphone_switched_on_in_mid_call_is_found():
    played = speech(1)
    echo = np.pad(played, (samples(0.3), 0))[:LENGTH] * gain(-6)
    echo[: samples(2)] = 0

    assert level_db(cleaned(echo, played)) < level_db(echo) - 30


def test_an_echo_is_followed_when_the_transport_misplaces_each_piece_by_a_frame_or_two():
    pieces = speech(1).reshape(4, -1)[:, : samples(0.9)]
    sounded, played = np.zeros((2, LENGTH), np.float32)
    for index, (piece, late_s) in enumerate(zip(pieces, [0, 0.031, 0.007, 0.04], strict=True)):
        for track, at in ((sounded, samples(index)), (played, samples(index + late_s))):
            track[at : at + len(piece)] = piece
    echo = np.pad(sounded, (samples(0.2), 0))[:LENGTH] * gain(-6)

    assert level_db(cleaned(echo, played)) < level_db(echo) - 30
