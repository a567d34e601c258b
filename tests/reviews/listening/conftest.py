import pytest

from reviews.listening import listen
from tests.reviews.audio import Recording


@pytest.fixture
def call():
    return Recording()


@pytest.fixture
def timeline_of(tmp_path):
    def timeline_of(recording, *, transcribe=None, **format):
        return listen(recording.save(tmp_path / "call.wav", **format), caller_channel="left", transcribe=transcribe)

    return timeline_of
