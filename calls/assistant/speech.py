"""Speech to text and text to speech, over a model server's audio routes."""

import io
from collections.abc import Mapping
from dataclasses import dataclass

import httpx2
import numpy as np
import soundfile
import soxr
from pydantic import BaseModel

from calls.assistant.connections import Connections, post, reporting_faults
from calls.assistant.errors import ModelServerError
from voicelab.audio.pcm import RATE_HZ, Audio
from voicelab.audio.wav import to_wav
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

    def __init__(
        self, endpoints: Endpoints, models: Mapping[str, str] | None = None, connections: Connections | None = None
    ) -> None:
        self._endpoints = endpoints
        self._models = models or {}
        self._connections = connections or Connections()
        self._listener = self._connections.to(endpoints.transcription)
        self._speaker = self._connections.to(endpoints.speech)

    async def transcribe(self, audio: Audio, language: str | None = None, model: str | None = None) -> Transcript:
        """Without a `language`, the server detects it."""
        endpoint = self._endpoints.transcription
        form = {"model": model or self._models.get("transcription") or endpoint.model}
        if language:
            form["language"] = language
        elif endpoint.is_built_in or endpoint.dialect == "vllm":
            # Only this format names the language, and OpenAI's own newer models refuse it.
            form["response_format"] = "verbose_json"
        with reporting_faults("transcription", endpoint):
            response = await post(
                self._listener,
                "/audio/transcriptions",
                cast_to=httpx2.Response,
                body=form,
                files=[("file", ("speech.wav", to_wav(audio), "audio/wav"))],
                options={"headers": {"Content-Type": "multipart/form-data"}},
            )
            heard = _Transcribed.model_validate_json(response.content)
        is_code = len(heard.language or "") in (2, 3)
        return Transcript(heard.text.strip(), heard.language if is_code else language)

    async def speak(self, text: str, *, voice: str = "", speed: float = 1.0) -> Audio:
        wav = await self.speak_wav(text, voice=voice, speed=speed)
        try:
            audio, rate = soundfile.read(io.BytesIO(wav), dtype="float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            raise ModelServerError(
                "The speech server did not send WAV audio. Check its address under Model servers."
            ) from error
        return np.asarray(soxr.resample(audio[:, 0], rate, RATE_HZ), np.float32)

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
        with reporting_faults("speech", endpoint):
            response = await post(self._speaker, "/audio/speech", cast_to=httpx2.Response, body=body)
        return bytes(response.content)

    async def aclose(self) -> None:
        await self._connections.aclose()
