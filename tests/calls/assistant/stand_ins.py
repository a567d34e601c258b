"""Scripted servers on loopback, for what the built-in model cannot do: tools, thinking, images, pauses and faults."""

import asyncio
import json
import threading
from dataclasses import dataclass, field
from itertools import pairwise

from starlette.applications import Starlette
from starlette.responses import JSONResponse, StreamingResponse
from starlette.routing import Route


def thinks(text):
    return {"reasoning_content": text}


def calls(name, arguments):
    """A tool call as servers stream it: the name first, then its arguments in pieces."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    head = {"index": 0, "id": f"id-{name}", "type": "function", "function": {"name": name, "arguments": text[:3]}}
    return [{"tool_calls": [head]}, {"tool_calls": [{"index": 0, "function": {"arguments": text[3:]}}]}]


async def opened(gate):
    while not gate.is_set():  # noqa: ASYNC110  The test sets it from another thread.
        await asyncio.sleep(0.005)


@dataclass
class ChatServer:
    """Each answer is a list of steps: text, a delta, or a threading.Event to wait for. Or it is a Response."""

    answers: list = field(default_factory=list)
    requests: list = field(default_factory=list)
    capabilities: dict | None = field(default_factory=lambda: {"tools": True, "images": True, "thinking": True})
    refuses: tuple = ()
    finish_reason: str = "stop"
    streams_closed: int = 0

    @property
    def app(self):
        routes = [Route("/v1/models", self.models), Route("/v1/chat/completions", self.complete, methods=["POST"])]
        return Starlette(routes=routes)

    @property
    def last_prompt(self):
        return json.dumps(self.requests[-1])

    async def models(self, request):
        said = {} if self.capabilities is None else {"capabilities": self.capabilities}
        return JSONResponse({"data": [{"id": "scripted", **said}]})

    async def complete(self, request):
        self.requests.append(await request.json())
        if any(f'"{name}"' in self.last_prompt for name in self.refuses):
            return JSONResponse({"error": {"message": "not supported"}}, 400)
        if refusal := self.refusal_of(self.requests[-1]):
            return JSONResponse({"error": {"message": refusal}}, 400)
        answer = self.answer_to(self.requests[-1])
        return StreamingResponse(self.stream(answer)) if isinstance(answer, list) else answer

    def refusal_of(self, body):
        """As Gemma's and Mistral's templates have it."""
        roles = ["assistant", *(message["role"] for message in body["messages"] if message["role"] != "system")]
        if any(one == other != "tool" or (one, other) == ("tool", "user") for one, other in pairwise(roles)):
            return "Conversation roles must alternate user/assistant/user/assistant/..."
        return None

    def answer_to(self, body):
        return self.answers.pop(0) if self.answers else ["Noted."]

    async def stream(self, steps):
        try:
            for step in steps:
                if isinstance(step, threading.Event):
                    await opened(step)
                else:
                    yield _event({"choices": [{"delta": {"content": step} if isinstance(step, str) else step}]})
            yield _event({"choices": [{"delta": {}, "finish_reason": self.finish_reason}]})
            yield _event({"choices": [], "usage": {"prompt_tokens": 30, "completion_tokens": len(steps)}})
            yield "data: [DONE]\n\n"
        finally:
            self.streams_closed += 1


def _event(chunk):
    return f"data: {json.dumps(chunk)}\n\n"


@dataclass
class SpeakerServer:
    answer: object = None
    status: int = 200
    gate: threading.Event = field(default_factory=threading.Event)
    requests: list = field(default_factory=list)

    @property
    def app(self):
        return Starlette(routes=[Route("/check", self.check, methods=["POST"])])

    async def check(self, request):
        async with request.form() as form:
            wav = await form["file"].read()
            self.requests.append((form.get("contact"), request.headers.get("authorization"), wav))
        await opened(self.gate)
        return JSONResponse(self.answer, self.status)
