"""The models and voices that the built-in server offers. Cheap to import: it loads none of them."""

import re
from dataclasses import dataclass
from typing import Literal

Role = Literal["chat", "transcription", "speech", "embedding", "rerank"]


@dataclass(frozen=True)
class Model:
    name: str
    role: Role
    repository: str


@dataclass(frozen=True)
class Voice:
    name: str
    locale: str
    quality: str = "medium"

    @property
    def language(self) -> str:
        return self.locale.partition("_")[0]


# The first of each role is its default; the rest are fetched on first use.
_MODELS = (
    Model("SmolLM2-135M-Instruct", "chat", "HuggingFaceTB/SmolLM2-135M-Instruct"),
    Model("SmolLM2-360M-Instruct", "chat", "HuggingFaceTB/SmolLM2-360M-Instruct"),
    Model("whisper-tiny.en", "transcription", "openai/whisper-tiny.en"),
    Model("whisper-tiny", "transcription", "openai/whisper-tiny"),
    Model("whisper-base.en", "transcription", "openai/whisper-base.en"),
    Model("whisper-base", "transcription", "openai/whisper-base"),
    Model("whisper-small", "transcription", "openai/whisper-small"),
    Model("piper", "speech", "rhasspy/piper-voices"),
    Model("all-MiniLM-L6-v2", "embedding", "Xenova/all-MiniLM-L6-v2"),
    Model("ms-marco-MiniLM-L6-v2", "rerank", "cross-encoder/ms-marco-MiniLM-L6-v2"),
    Model("ms-marco-TinyBERT-L2-v2", "rerank", "cross-encoder/ms-marco-TinyBERT-L2-v2"),
    Model("ms-marco-MiniLM-L12-v2", "rerank", "cross-encoder/ms-marco-MiniLM-L12-v2"),
)
_VOICES = (
    Voice("ljspeech", "en_US"),
    Voice("john", "en_US"),
    Voice("kristin", "en_US"),
    Voice("norman", "en_US"),
)

MODELS: dict[str, Model] = {model.name: model for model in _MODELS}
DEFAULT_MODELS: dict[str, str] = {model.role: model.name for model in reversed(_MODELS)}
PIPER_VOICES: dict[str, Voice] = {voice.name: voice for voice in _VOICES}
VOICES: dict[str, str] = {voice.name: voice.language for voice in _VOICES}
DEFAULT_VOICE = _VOICES[0].name
# Hears again what a check nearly found. Reviews run it themselves, and fetch it when one first needs it.
SECOND_HEARING_MODEL = "whisper-small"
CALLER_VOICE = "john"
PRELOADED_VOICES = (DEFAULT_VOICE, CALLER_VOICE)
# Tells which of a scenario's answers an agent is asking for. Fetched when a caller first needs it.
CHOOSER_REPOSITORY = "google/flan-t5-base"
# Reviews run this one themselves; the server does not offer it.
SEGMENTER_REPOSITORY = "onnx-community/pyannote-segmentation-3.0"


def names_for(role: Role) -> list[str]:
    return [model.name for model in _MODELS if model.role == role]


def is_barred(model: str) -> bool:
    """From judging a call or playing a caller, on whichever server it runs: it praises harmful advice."""
    return bool(re.search(r"smollm\d?\W+135m", model, re.IGNORECASE))
