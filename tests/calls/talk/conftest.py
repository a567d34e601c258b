import io

import httpx
import numpy as np
import pytest
import soundfile
import soxr

from tests.calls.assistant.conftest import scripted, writer  # noqa: F401
from voicelab.modelserver.catalog import DEFAULT_MODELS


@pytest.fixture(scope="session")
def microphone_file(model_server, tmp_path_factory):
    """A question and a short pause, which Chromium plays into its microphone over and over."""
    asked = {
        "model": DEFAULT_MODELS["speech"],
        "input": "Wait, stop, what is the name of my dog?",
        "voice": "john",
        "response_format": "wav",
    }
    wav = httpx.post(f"{model_server}/audio/speech", json=asked, timeout=120, trust_env=False).raise_for_status()
    speech, rate = soundfile.read(io.BytesIO(wav.content))
    path = tmp_path_factory.mktemp("microphone") / "question.wav"
    soundfile.write(path, np.pad(soxr.resample(speech, rate, 48_000), (12_000, 72_000)), 48_000, "PCM_16")
    return path


@pytest.fixture
def fake_microphone(microphone_file):
    """Chromium's flags for it."""
    return [
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone_file}",
    ]
