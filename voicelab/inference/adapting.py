"""Wording a chat request so that a model accepts it. No list says what each refuses, so refusals are learnt from."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from voicelab.inference.chunks import Message
from voicelab.inference.faults import Refused
from voicelab.inference.servers import Endpoint

CALL_CONNECTED = "(The call has just been connected.)"
# Beyond the reply's own limit, for a model that cannot be kept from thinking.
THINKING_TOKENS = 2048
# Ways to ask for as little thought as possible, best first.
EFFORTS: list[dict[str, Any]] = [{"reasoning_effort": effort} for effort in ("none", "minimal", "low")]
TEMPLATE_SWITCH: list[dict[str, Any]] = [{"chat_template_kwargs": {"enable_thinking": False}}]
LIMIT_SPENT = "output limit was reached"
UNSUPPORTED = re.compile(r"unsupported|not support|deprecated", re.I)
ABOUT_THINKING = re.compile(r"reasoning|think|chat_template", re.I)


def in_alternation(messages: Sequence[Message]) -> list[Message]:
    """Gemma's and Mistral's templates insist that the user begins, and that the two sides then take turns."""
    taken: list[Message] = []
    for message in messages:
        role, before = message["role"], taken[-1]["role"] if taken else "system"
        if role == "assistant" and before == "system":
            taken.append({"role": "user", "content": CALL_CONNECTED})
        elif role == "user" and before == "tool":
            taken.append({"role": "assistant", "content": "(No reply.)"})
        elif role == before and role in ("user", "assistant"):
            message = {**message, "content": _joined(taken.pop()["content"], message["content"])}
        taken.append(message)
    return taken


def _joined(first: str | list[Message], second: str | list[Message]) -> str | list[Message]:
    if isinstance(first, str) and isinstance(second, str):
        return f"{first}\n\n{second}".strip()
    parts = (
        [{"type": "text", "text": content}] if isinstance(content, str) else content for content in (first, second)
    )
    return [part for content in parts for part in content]


class Quirks:
    """What one model of one server has shown that it needs."""

    def __init__(self, endpoint: Endpoint) -> None:
        is_openai = urlsplit(endpoint.base_url).hostname == "api.openai.com"
        self._limit_field = "max_completion_tokens" if is_openai else "max_tokens"
        self.takes_temperature = True
        self.needs_room_to_think = False
        self._restraints = list(TEMPLATE_SWITCH if endpoint.dialect in ("llama_server", "vllm") else EFFORTS)
        # These two think unless told not to, and accept being told so of any model. Others refuse unknown fields.
        self._is_restrained = endpoint.dialect in ("ollama", "llama_server")

    def worded(self, body: dict[str, Any], max_tokens: int | None, *, may_think: bool) -> dict[str, Any]:
        body = {name: value for name, value in body.items() if name != "temperature" or self.takes_temperature}
        if max_tokens:
            room = THINKING_TOKENS if self.needs_room_to_think and not may_think else 0
            body[self._limit_field] = max_tokens + room
        if self._is_restrained and self._restraints and not may_think:
            body |= self._restraints[0]
        return body

    def learn_from(self, refusal: Refused, sent: dict[str, Any], *, may_think: bool) -> bool:
        """Whether the request would now be worded otherwise."""
        said = refusal.said
        if LIMIT_SPENT in said:
            return not may_think and self.learn_that_it_thinks()
        if "max_completion_tokens" in said and "max_tokens" in sent:
            self._limit_field = "max_completion_tokens"
        elif "temperature" in said and "temperature" in sent and UNSUPPORTED.search(said):
            self.takes_temperature = False
        elif may_think or not (self._restraints and ABOUT_THINKING.search(said)):
            return False
        elif self._restraints[0].items() <= sent.items():
            del self._restraints[0]
            self.needs_room_to_think = True
        else:
            # Such as a model that takes tools only while its reasoning is off.
            self._is_restrained = True
        return True

    def learn_that_it_thinks(self) -> bool:
        """After a reply's whole limit went on thought. False when nothing more can be done about it."""
        if not self._is_restrained:
            self._is_restrained = True
        elif not self.needs_room_to_think:
            self.needs_room_to_think = True
        else:
            return False
        return True
