import io

import numpy as np
import pytest
import soundfile

from voicelab.audio.decoding import decode_clip
from voicelab.audio.limits import AudioTooLong
from voicelab.audio.pcm import RATE_HZ, seconds
from voicelab.audio.resampling import resample


def tone(rate_hz, length_s=1):
    return (0.5 * np.sin(2 * np.pi * 440 * np.arange(round(length_s * rate_hz)) / rate_hz)).astype(np.float32)


def wav(samples, rate_hz):
    soundfile.write(file := io.BytesIO(), samples, rate_hz, format="WAV")
    return file.getvalue()


@pytest.mark.parametrize(("from_hz", "to_hz"), [(8000, 16_000), (16_000, 8000), (24_000, 16_000)])
def test_a_resampled_clip_keeps_its_length_level_and_timing(from_hz, to_hz):
    resampled = resample(tone(from_hz), from_hz, to_hz)

    assert resampled[50:-50] == pytest.approx(tone(to_hz)[50:-50], abs=0.005)


@pytest.mark.parametrize(("rate_hz", "channels"), [(8000, 1), (22_050, 2), (48_000, 6)])
def test_a_clip_is_decoded_to_the_labs_mono(rate_hz, channels):
    audio, container = decode_clip(wav(np.tile(tone(rate_hz)[:, None], channels), rate_hz))

    assert container == "wav"
    assert audio[50:-50] == pytest.approx(tone(RATE_HZ)[50:-50], abs=0.005)


def test_a_clip_may_be_empty_or_stop_short():
    whole = wav(tone(RATE_HZ, 2), RATE_HZ)

    assert seconds(decode_clip(whole[: 44 + 2 * RATE_HZ]).audio) == 1
    assert seconds(decode_clip(wav(tone(RATE_HZ, 0), RATE_HZ)).audio) == 0


def test_a_clip_over_its_limit_is_refused():
    with pytest.raises(AudioTooLong, match="The recording is longer than 2 minutes"):
        decode_clip(wav(tone(8000, 121), 8000), 120)
