"""A person's recording, uploaded for the scripted caller to play."""

from typing import IO

from voicelab.audio.decoding import decode_clip
from voicelab.audio.pcm import Audio, level_db

LONGEST_UTTERANCE_S = 120
SILENT_DB = -70


def read_utterance(file: IO[bytes]) -> Audio:
    """Raises ValueError with the cause."""
    audio = decode_clip(file.read(), LONGEST_UTTERANCE_S).audio
    if level_db(audio) < SILENT_DB:
        raise ValueError("The recording is silent.")
    return audio
