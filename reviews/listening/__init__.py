"""From a recording to a timeline. Pure and deterministic; importing it loads no decoder and no model."""

from reviews.listening.arranging import arrange
from reviews.listening.batch import hear_many, listen_to_many
from reviews.listening.heard import Heard
from reviews.listening.pipeline import CallerChannel, Paths, agent_clips, hear, listen
from reviews.listening.playback import waveform_peaks, write_playable_copy
from reviews.listening.words import Transcribe
from voicelab.audio.limits import UnreadableAudio

__all__ = [
    "CallerChannel",
    "Heard",
    "Paths",
    "Transcribe",
    "UnreadableAudio",
    "agent_clips",
    "arrange",
    "hear",
    "hear_many",
    "listen",
    "listen_to_many",
    "waveform_peaks",
    "write_playable_copy",
]
