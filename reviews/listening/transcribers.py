"""The built-in Whisper, for commands that run without a model server."""

from functools import cache
from threading import Lock
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from reviews.listening.track import Floats
from reviews.listening.words import Transcribe
from voicelab.modelserver.catalog import DEFAULT_MODELS

if TYPE_CHECKING:
    from voicelab.modelserver.transcription import Transcriber

_loading = Lock()


def built_in_transcriber(
    model: str = DEFAULT_MODELS["transcription"], language: str | None = None, hint: str = ""
) -> Transcribe:
    """The model is loaded, and downloaded if need be, only once there is something to transcribe.

    A `hint` is words that may be in the clips, which the model then leans towards.
    """

    def transcribe(clips: list[Floats]) -> list[str]:
        transcriber = loaded(model)
        if hint:
            return [transcriber.transcribe(clip, language, hint) for clip in clips]
        return transcriber.transcribe_clips(clips, language)

    return transcribe


def loaded(model: str) -> "Transcriber":
    with _loading:
        return _load(model)


@cache
def _load(model: str) -> "Transcriber":
    from voicelab.modelserver.transcription import Transcriber  # Loads CTranslate2.

    # Every core has a clip of its own, so NumPy's extra threads would only spin in their way.
    threadpool_limits(1, user_api="blas")
    return Transcriber(model, bulk=True)
