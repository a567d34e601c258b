"""The chat model that judges calls and gives opinions of them."""

import asyncio
from contextlib import aclosing

from django.conf import settings

from voicelab.inference.chat import ChatModel
from voicelab.inference.faults import Refused, TooSlow
from voicelab.inference.servers import Endpoint, endpoints_for
from voicelab.modelserver.catalog import is_barred

PATIENCE_S = 120


def why_no_judge(workspace_id: int) -> str:
    """Empty if there is one."""
    model = _endpoint(workspace_id).model
    if is_barred(model):
        return f"{model} is too small to judge a call. Add a chat server under Model servers, or set JUDGE_URL."
    return "JUDGE_URL is set without JUDGE_MODEL." if settings.JUDGE_URL and not model else ""


def ask_judge(workspace_id: int, messages: list[dict[str, str]], most_tokens: int) -> tuple[str, str]:
    """The model's name and its answer. Raises ModelFault."""
    if why := why_no_judge(workspace_id):
        raise Refused(why)
    endpoint = _endpoint(workspace_id)
    if not (answer := asyncio.run(_ask(endpoint, messages, most_tokens))):
        raise Refused(f"{endpoint.model} gave no answer.")
    return endpoint.model, answer


def _endpoint(workspace_id: int) -> Endpoint:
    if settings.JUDGE_URL:
        return Endpoint(settings.JUDGE_URL, settings.JUDGE_API_KEY, settings.JUDGE_MODEL, "openai")
    return endpoints_for(workspace_id).chat


async def _ask(endpoint: Endpoint, messages: list[dict[str, str]], most_tokens: int) -> str:
    body = {"model": endpoint.model, "messages": messages, "temperature": 0}
    try:
        async with asyncio.timeout(PATIENCE_S), aclosing(ChatModel(endpoint)) as chat:
            return await chat.answer(body, most_tokens, urgent=False)
    except TimeoutError:
        raise TooSlow(f"{endpoint.model} did not answer within {PATIENCE_S} s.") from None
