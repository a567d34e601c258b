"""Stand-ins that refuse what particular servers are known to refuse."""

import json
from dataclasses import dataclass, field

from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tests.calls.assistant.stand_ins import ChatServer, thinks
from tests.support.lockstep import tone
from voicelab.audio.wav import to_wav


@dataclass
class OpenAIReasoner(ChatServer):
    efforts: tuple = ("minimal", "low")

    def refusal_of(self, body):
        effort = body.get("reasoning_effort", "medium")
        if "max_tokens" in body:
            return "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."
        if "temperature" in body:
            return "Unsupported value: 'temperature' does not support 0.2 with this model."
        if effort not in (*self.efforts, "medium"):
            return f"Unsupported value: 'reasoning_effort' does not support '{effort}' with this model."
        if body["max_completion_tokens"] <= {"none": 1, "minimal": 10}.get(effort, 200):
            return "Could not finish the message because max_tokens or model output limit was reached."
        return super().refusal_of(body)


@dataclass
class Thinker(ChatServer):
    """Spends a short limit on thought, unless the request holds `switch`."""

    switch: dict = field(default_factory=lambda: {"reasoning_effort": "none"})

    def answer_to(self, body):
        is_spent = not self.switch.items() <= body.items() and body["max_tokens"] < 200
        self.finish_reason = "length" if is_spent else "stop"
        return [thinks("Let me see.")] if is_spent else super().answer_to(body)


@dataclass
class Gemini(ChatServer):
    """Its first answer is two tool calls with no index, of which the first is signed."""

    signature = {"google": {"thought_signature": "c2lnbmVk"}}

    async def models(self, request):
        return JSONResponse({"data": [{"id": "models/scripted"}]})

    def refusal_of(self, body):
        firsts = [message["tool_calls"][0] for message in body["messages"] if "tool_calls" in message]
        if any(call.get("extra_content") != self.signature for call in firsts):
            return "Function call is missing a thought_signature in functionCall parts."
        return super().refusal_of(body)

    def answer_to(self, body):
        if body["messages"][-1]["role"] == "tool":
            return ["At nine."]
        calls = [
            {"id": query, "function": {"name": "search_knowledge", "arguments": json.dumps({"query": query})}}
            for query in ("hours", "days")
        ]
        return [{"tool_calls": [calls[0] | {"extra_content": self.signature}]}, {"tool_calls": calls[1:]}]


@dataclass
class AudioServer:
    """OpenAI's voices and its gpt-transcribe, and a model without timestamps as vLLM serves it."""

    voices: tuple = ("alloy", "onyx")
    speech: bytes = field(default_factory=lambda: to_wav(tone(0.5)))
    words: str = "When do you open?"
    forms: list = field(default_factory=list)
    spoken: list = field(default_factory=list)

    @property
    def app(self):
        audio = {"transcriptions": self.transcribe, "speech": self.speak}
        posts = [Route(f"/v1/audio/{name}", view, methods=["POST"]) for name, view in audio.items()]
        return Starlette(routes=[Route("/v1/models", self.models), *posts])

    async def models(self, request):
        tts = {"id": "tts-1", "shutdown_date": "2027-01-06"}
        return JSONResponse({"data": [tts, {"id": "gpt-transcribe"}, {"id": "qwen3-asr"}]})

    async def transcribe(self, request):
        async with request.form() as sent:
            self.forms.append(form := {name: value for name, value in sent.items() if name != "file"})
        if form.get("response_format") == "verbose_json":
            return _refusal(f"Currently do not support verbose_json for {form['model']}")
        if form["model"] != "gpt-transcribe":
            return JSONResponse({"text": self.words})
        if "language" in form:
            return _refusal("For gpt-transcribe, use languages.")
        return JSONResponse({"text": self.words, "languages": [{"code": form.get("languages[]", "en")}]})

    async def speak(self, request):
        self.spoken.append(body := await request.json())
        if body["voice"] not in self.voices:
            return _refusal(f"Voice '{body['voice']}' not found")
        return Response(self.speech)


def _refusal(message):
    return JSONResponse({"error": {"message": message}}, 400)
