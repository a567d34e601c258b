"""A person's recording, uploaded for the scripted caller to play."""

from typing import IO

from voicelab.audio.pcm import Audio, level_db
from voicelab.modelserver.audio import decode
from voicelab.modelserver.errors import RequestRefused

LONGEST_UTTERANCE_S = 120
SILENT_DB = -70


def read_utterance(file: IO[bytes]) -> Audio:
    """Raises ValueError with the cause."""
    try:
        audio = decode(file.read(), LONGEST_UTTERANCE_S)
    except RequestRefused as error:
        raise ValueError(str(error)) from error
    if level_db(audio) < SILENT_DB:
        raise ValueError("The recording is silent.")
    return audio
