"""Speech to text and text to speech, over a model server's audio routes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import BaseModel

from voicelab.audio.limits import UnreadableAudio
from voicelab.audio.pcm import Audio, seconds
from voicelab.audio.wav import to_wav
from voicelab.inference.connection import ModelConnection
from voicelab.inference.faults import Refused
from voicelab.inference.metering import Meter, unmetered
from voicelab.inference.servers import Endpoints
from voicelab.modelserver.catalog import DEFAULT_MODELS, DEFAULT_VOICE

# OpenAI's name, which Kokoro-FastAPI and Speaches take too.
COMMON_VOICE = "alloy"


@dataclass(frozen=True)
class Transcript:
    text: str
    # ISO 639, where the server said.
    language: str | None = None


class _Language(BaseModel):
    code: str


class _Transcribed(BaseModel):
    text: str
    language: str | None = None
    languages: list[_Language] | None = None


class SpeechModels:
    """`models` overrides the endpoints' model names by role, as a snapshot does."""

    def __init__(self, endpoints: Endpoints, models: Mapping[str, str] | None = None) -> None:
        # Loads FFmpeg: not as Django starts, and not in the middle of a call.
        from voicelab.audio.decoding import decode_clip

        self._decode = decode_clip
        self._endpoints = endpoints
        self._models = models or {}
        listener, speaker = endpoints.transcription, endpoints.speech
        self._listener = ModelConnection(listener.base_url, listener.api_key, "transcription")
        self._speaker = ModelConnection(speaker.base_url, speaker.api_key, "speech")
        self._speech_model = self._models.get("speech") or speaker.model
        has_piper_voices = self._speech_model == DEFAULT_MODELS["speech"]
        self.voice = speaker.voice or (DEFAULT_VOICE if has_piper_voices else COMMON_VOICE)
        # Only this format names the language, and OpenAI's own newer models refuse it.
        self._asks_verbosely = listener.is_built_in or listener.dialect == "vllm"
        self.meter: Meter = unmetered

    async def transcribe(
        self, audio: Audio, language: str | None = None, model: str | None = None, prompt: str = ""
    ) -> Transcript:
        """Without a `language`, the server detects it."""
        endpoint = self._endpoints.transcription
        form = {"model": model or self._models.get("transcription") or endpoint.model}
        if prompt:
            form["prompt"] = prompt
        if language:
            form["languages[]" if "gpt-transcribe" in form["model"] else "language"] = language
        elif self._asks_verbosely:
            form["response_format"] = "verbose_json"
        files = {"file": ("speech.wav", to_wav(audio), "audio/wav")}
        if not endpoint.is_built_in:
            self.meter({"transcribed_s": math.ceil(seconds(audio))})
        try:
            heard = await self._listener.post("/audio/transcriptions", _Transcribed, data=form, files=files)
        except Refused as refusal:
            # vLLM, of a model that gives no timestamps.
            if not ("response_format" in form and "verbose_json" in refusal.said):
                raise
            self._asks_verbosely = False
            return await self.transcribe(audio, language, model, prompt)
        named = heard.languages[0].code if heard.languages else heard.language
        return Transcript(heard.text.strip(), named if len(named or "") in (2, 3) else language)

    async def speak(self, text: str, *, voice: str = "", speed: float = 1.0) -> Audio:
        try:
            return self._decode(await self.speak_wav(text, voice=voice, speed=speed)).audio
        except UnreadableAudio as error:
            message = "The speech server did not send WAV audio. Check its address under Model servers."
            raise Refused(message, cause="what it sent is not audio") from error

    async def speak_wav(self, text: str, *, voice: str = "", speed: float = 1.0) -> bytes:
        """As the server made it, at the agent's own rate."""
        if not self._endpoints.speech.is_built_in:
            self.meter({"spoken_chars": len(text)})
        body = {
            "model": self._speech_model,
            "input": text,
            "voice": voice or self.voice,
            "speed": speed,
            "response_format": "wav",
        }
        return await self._speaker.fetch("POST", "/audio/speech", json=body)

    async def aclose(self) -> None:
        await self._listener.aclose()
        await self._speaker.aclose()
