"""/v1/audio/transcriptions and /v1/audio/speech."""

import asyncio
from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import Field
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from voicelab.audio.decoding import decode_clip
from voicelab.audio.limits import AudioTooLong, UnreadableAudio
from voicelab.audio.pcm import seconds
from voicelab.modelserver import audio
from voicelab.modelserver.api.common import Body, Name, parse, services_of, urgency_of
from voicelab.modelserver.api.gate import MAX_UPLOAD_BYTES
from voicelab.modelserver.catalog import DEFAULT_VOICE
from voicelab.modelserver.errors import RequestRefused, TooLarge
from voicelab.modelserver.scheduler import Urgency
from voicelab.modelserver.transcription import FULL_WINDOW_S, Segment, text_of

MAX_AUDIO_S = 30 * 60
MAX_SPEECH_CHARACTERS = 4096
# Calls are spoken a clause at a time, and a long reading must not hold them up.
TURN_SPEECH_CHARACTERS = 600
# What stands in for text that has nothing to pronounce, since some formats cannot be empty.
SILENCE_S = 0.02


class TranscriptionRequest(Body):
    model: Name
    language: str | None = Field(None, max_length=20)
    prompt: str = Field("", max_length=4096)
    response_format: Literal["json", "text", "verbose_json"] = "json"
    stream: bool = False
    granularity: Literal["segment"] = Field("segment", alias="timestamp_granularities[]")


class SynthesisRequest(Body):
    model: Name
    input: str = Field(min_length=1, max_length=MAX_SPEECH_CHARACTERS)
    voice: Name = DEFAULT_VOICE
    speed: float = Field(1.0, ge=0.25, le=4.0)
    response_format: Literal["mp3", "opus", "aac", "flac", "wav", "pcm"] = "mp3"
    stream_format: Literal["audio"] = "audio"


class _InMemoryParser(MultiPartParser):
    """Someone's voice is never written to a temporary file."""

    spool_max_size = MAX_UPLOAD_BYTES


async def transcriptions(request: Request) -> Response:
    body, upload = await _read_form(request)
    services = services_of(request)
    transcriber = await services.library.transcriber(body.model)

    async def transcribe(max_duration_s: int, usual: Urgency) -> tuple[list[Segment], float]:
        try:
            samples, _ = await asyncio.to_thread(decode_clip, upload, max_duration_s)
        except UnreadableAudio as error:
            raise (TooLarge if isinstance(error, AudioTooLong) else RequestRefused)(str(error), param="file") from error
        segments = await services.scheduler.collect(
            lambda _: transcriber.segments(samples, body.language, body.prompt), urgency_of(request, usual)
        )
        return segments, seconds(samples)

    # Only decoding tells how long a file is, and a small one may unpack to a great deal.
    try:
        segments, duration_s = await transcribe(FULL_WINDOW_S, Urgency.IMMEDIATE)
    except TooLarge:
        async with services.long_uploads:
            segments, duration_s = await transcribe(MAX_AUDIO_S, Urgency.BACKGROUND)
    text = text_of(segments)
    if body.response_format == "text":
        return PlainTextResponse(text)
    if body.response_format == "json":
        return JSONResponse({"text": text})
    return JSONResponse(
        {
            "task": "transcribe",
            "language": segments[0].language if segments else "",
            "duration": duration_s,
            "text": text,
            "segments": [_segment_json(index, segment) for index, segment in enumerate(segments)],
        }
    )


async def speech(request: Request) -> Response:
    body, services = parse(SynthesisRequest, await request.body()), services_of(request)
    speaker = await services.library.speaker(body.model, body.voice or DEFAULT_VOICE)
    work = partial(speaker.speak, body.input, body.speed)
    usual = Urgency.IMMEDIATE if len(body.input) <= TURN_SPEECH_CHARACTERS else Urgency.BACKGROUND
    pieces = await services.scheduler.collect(work, urgency_of(request, usual))
    pieces = [piece for piece in pieces if piece.size] or [np.zeros(round(SILENCE_S * speaker.sample_rate), np.float32)]
    target = audio.FORMATS[body.response_format]
    content = await asyncio.to_thread(audio.encode, np.concatenate(pieces), speaker.sample_rate, target)
    return Response(content, media_type=target.media_type)


async def _read_form(request: Request) -> tuple[TranscriptionRequest, bytes]:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise RequestRefused("Send the audio as multipart/form-data, in a part named 'file'.", param="file")
    try:
        form = await _InMemoryParser(request.headers, request.stream(), max_files=1, max_fields=32).parse()
    except (MultiPartException, ValueError) as error:
        raise RequestRefused(f"The multipart form is malformed: {error}") from error
    try:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            raise RequestRefused("Send the audio as a file, in a part named 'file'.", param="file")
        body = parse(TranscriptionRequest, dict(form))
        if body.stream:
            raise RequestRefused("Transcriptions are not streamed.", code="unsupported_parameter", param="stream")
        return body, await file.read()
    finally:
        await form.close()


def _segment_json(index: int, segment: Segment) -> dict[str, Any]:
    return {
        "id": index,
        "seek": round(100 * segment.start_s),
        "start": segment.start_s,
        "end": segment.end_s,
        "text": segment.text,
        "tokens": segment.tokens,
        "temperature": 0.0,
        "avg_logprob": segment.avg_logprob,
        "compression_ratio": segment.compression_ratio,
        "no_speech_prob": segment.no_speech_prob,
    }
