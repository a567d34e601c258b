"""Speech to text and text to speech, over a model server's audio routes."""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import BaseModel

from voicelab.audio.limits import UnreadableAudio
from voicelab.audio.pcm import Audio
from voicelab.audio.wav import to_wav
from voicelab.inference.connection import ModelConnection
from voicelab.inference.faults import Refused
from voicelab.inference.servers import Endpoints
from voicelab.modelserver.catalog import DEFAULT_VOICE


@dataclass(frozen=True)
class Transcript:
    text: str
    # ISO 639, where the server said.
    language: str | None = None


class _Transcribed(BaseModel):
    text: str
    language: str | None = None


class SpeechModels:
    """`models` overrides the endpoints' model names by role, as a snapshot does."""

    def __init__(self, endpoints: Endpoints, models: Mapping[str, str] | None = None) -> None:
        # Loads FFmpeg: not as Django starts, and not in the middle of a call.
        from voicelab.audio.decoding import decode_clip

        self._decode = decode_clip
        self._endpoints = endpoints
        self._models = models or {}
        self._listener = ModelConnection(
            endpoints.transcription.base_url, endpoints.transcription.api_key, "transcription"
        )
        self._speaker = ModelConnection(endpoints.speech.base_url, endpoints.speech.api_key, "speech")

    async def transcribe(self, audio: Audio, language: str | None = None, model: str | None = None) -> Transcript:
        """Without a `language`, the server detects it."""
        endpoint = self._endpoints.transcription
        form = {"model": model or self._models.get("transcription") or endpoint.model}
        if language:
            form["language"] = language
        elif endpoint.is_built_in or endpoint.dialect == "vllm":
            # Only this format names the language, and OpenAI's own newer models refuse it.
            form["response_format"] = "verbose_json"
        files = {"file": ("speech.wav", to_wav(audio), "audio/wav")}
        heard = await self._listener.post("/audio/transcriptions", _Transcribed, data=form, files=files)
        is_code = len(heard.language or "") in (2, 3)
        return Transcript(heard.text.strip(), heard.language if is_code else language)

    async def speak(self, text: str, *, voice: str = "", speed: float = 1.0) -> Audio:
        try:
            return self._decode(await self.speak_wav(text, voice=voice, speed=speed)).audio
        except UnreadableAudio as error:
            raise Refused("The speech server did not send WAV audio. Check its address under Model servers.") from error

    async def speak_wav(self, text: str, *, voice: str = "", speed: float = 1.0) -> bytes:
        """As the server made it, at the agent's own rate."""
        endpoint = self._endpoints.speech
        body = {
            "model": self._models.get("speech") or endpoint.model,
            "input": text,
            "voice": voice or DEFAULT_VOICE,
            "speed": speed,
            "response_format": "wav",
        }
        return await self._speaker.fetch("POST", "/audio/speech", json=body)

    async def aclose(self) -> None:
        await self._listener.aclose()
        await self._speaker.aclose()
