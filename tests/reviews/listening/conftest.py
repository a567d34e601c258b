import pytest

from reviews.listening import listen
from tests.reviews.audio import Recording


@pytest.fixture
def call(model_server):
    return Recording(model_server)


@pytest.fixture
def timeline_of(tmp_path):
    def timeline_of(recording, *, transcribe=None, **format):
        return listen(recording.save(tmp_path / "call.wav", **format), transcribe=transcribe)

    return timeline_of
