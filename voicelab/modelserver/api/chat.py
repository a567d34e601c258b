"""/v1/chat/completions, with llama-server's `timings` and `prompt_progress`."""

import json
import time
import uuid
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import asdict
from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from voicelab.modelserver.api.chat_request import MAX_PROMPT_CHARACTERS, CompletionRequest
from voicelab.modelserver.api.common import parse, services_of, urgency_of
from voicelab.modelserver.chat.model import LocalChatModel, PrefillProgress, TextPiece
from voicelab.modelserver.chat.prefix_cache import Tokens
from voicelab.modelserver.errors import RequestRefused
from voicelab.modelserver.scheduler import Urgency

Json = dict[str, Any]


class EventStream(StreamingResponse):
    def __init__(self, chunks: AsyncGenerator[Json]) -> None:
        self._chunks = chunks
        super().__init__(self._events(), media_type="text/event-stream", headers={"Cache-Control": "no-store"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Closing the source is what stops generation, so it cannot be left to the garbage collector.
        async with aclosing(self._chunks):
            await self.stream_response(send)

    async def _events(self) -> AsyncGenerator[str]:
        async for chunk in self._chunks:
            yield f"data: {json.dumps(chunk)}\n\n"
        yield "data: [DONE]\n\n"


async def completions(request: Request) -> Response:
    body = parse(CompletionRequest, await request.body())
    model = await services_of(request).library.chat(body.model)
    body.refuse_unsupported()
    events = _generate(request, body, model, _prompt(body, model))
    identity = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": body.model}
    if body.stream:
        return EventStream(_chunks(events, body, identity | {"object": "chat.completion.chunk"}))

    async with aclosing(events):
        pieces = [event async for event in events if isinstance(event, TextPiece)]
    last = pieces[-1]
    message = {"role": "assistant", "content": "".join(piece.text for piece in pieces)}
    choice = {"index": 0, "message": message, "finish_reason": last.finish_reason}
    return JSONResponse(
        identity | {"object": "chat.completion", "choices": [choice], "usage": _usage(last), "timings": _timings(last)},
        headers={"Server-Timing": f"prefill;dur={last.prompt.time_ms}, decode;dur={last.generation_ms}"},
    )


def _prompt(body: CompletionRequest, model: LocalChatModel) -> Tokens:
    conversation = body.conversation()
    characters = sum(len(text) for _, text in conversation)
    prompt = model.format.tokens(conversation) if characters <= MAX_PROMPT_CHARACTERS else None
    if prompt is None or len(prompt) >= model.context_tokens:
        size = f"{characters:,} characters" if prompt is None else f"{len(prompt):,} tokens"
        raise RequestRefused(
            f"The messages come to {size}, and {body.model} has a context of {model.context_tokens:,} tokens. "
            "Shorten the instructions or the history.",
            code="context_length_exceeded",
            param="messages",
        )
    return prompt


async def _generate(
    request: Request, body: CompletionRequest, model: LocalChatModel, prompt: Tokens
) -> AsyncGenerator[PrefillProgress | TextPiece]:
    services = services_of(request)
    room = model.context_tokens - len(prompt)
    asked = body.max_completion_tokens or body.max_tokens or room
    # Asking for one token is how clients fill the cache ahead of a turn.
    urgency = urgency_of(request, Urgency.BACKGROUND if asked == 1 else Urgency.REPLY)
    work = partial(model.reply, prompt, min(asked, room), body.sampling(), body.stop or ())
    admission = services.prefills if urgency is Urgency.BACKGROUND else services.replies
    async with admission, aclosing(services.scheduler.stream(work, urgency)) as events:
        async for event in events:
            yield event


async def _chunks(
    events: AsyncGenerator[PrefillProgress | TextPiece], body: CompletionRequest, identity: Json
) -> AsyncGenerator[Json]:
    def chunk(delta: Json, finish_reason: str | None = None, **extras: Json) -> Json:
        return {**identity, "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}], **extras}

    role = {"role": "assistant"}
    async with aclosing(events):
        async for event in events:
            if isinstance(event, PrefillProgress):
                if body.return_progress:
                    yield chunk({}, prompt_progress=asdict(event))
                continue
            if event.generated_tokens == 1 and body.return_progress:
                yield chunk({}, prompt_progress=asdict(event.prompt))
            if event.text or role:
                timings = {"timings": _timings(event)} if body.timings_per_token else {}
                yield chunk(role | {"content": event.text}, None, **timings)
                role = {}
            if event.finish_reason:
                yield chunk({}, event.finish_reason, timings=_timings(event))
                if body.stream_options and body.stream_options.include_usage:
                    yield {**identity, "choices": [], "usage": _usage(event), "timings": _timings(event)}


def _usage(piece: TextPiece) -> Json:
    return {
        "prompt_tokens": piece.prompt.total,
        "completion_tokens": piece.generated_tokens,
        "total_tokens": piece.prompt.total + piece.generated_tokens,
        "prompt_tokens_details": {"cached_tokens": piece.prompt.cache},
    }


def _timings(piece: TextPiece) -> Json:
    return {
        "cache_n": piece.prompt.cache,
        "prompt_n": piece.prompt.total - piece.prompt.cache,
        "prompt_ms": piece.prompt.time_ms,
        "predicted_n": piece.generated_tokens,
        "predicted_ms": piece.generation_ms,
    }
