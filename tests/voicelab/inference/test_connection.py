import asyncio

import pytest
from starlette.responses import JSONResponse, Response

from tests.calls.assistant.stand_ins import ChatServer
from tests.support.servers import serve_asgi
from voicelab.inference import connection
from voicelab.inference.chat import ChatModel
from voicelab.inference.faults import ModelFault
from voicelab.inference.servers import Endpoint

HELLO = {"model": "scripted", "messages": [{"role": "user", "content": "Hello."}]}


@pytest.fixture
async def served(monkeypatch):
    monkeypatch.setattr(connection, "MAX_CONNECTIONS", 2)
    server = ChatServer()
    with serve_asgi(server.app) as url:
        chat = ChatModel(Endpoint(f"{url}/v1", "sk-proj-0123456789wxyz", "scripted", "openai"))
        yield server, chat
        await chat.aclose()


async def test_a_request_cancelled_at_any_moment_gives_its_connection_back(served):
    _, chat = served
    for moment in range(300):
        asking = asyncio.create_task(chat.answer(HELLO, 5))
        await asyncio.sleep(moment % 30 / 10_000)
        asking.cancel()
        await asyncio.gather(asking, return_exceptions=True)

    assert await asyncio.wait_for(chat.answer(HELLO, 5), 20) == "Noted."


async def test_an_overloaded_chat_server_is_asked_again(served):
    server, chat = served
    server.answers = [Response(status_code=429)] * 2

    assert await chat.answer(HELLO, 5) == "Noted."


async def test_the_ends_of_a_key_that_a_server_quotes_are_hidden(served):
    server, chat = served
    server.answers = [JSONResponse({"error": {"message": "Incorrect API key: sk-proj-******wxyz."}}, 401)]

    with pytest.raises(ModelFault, match=r"Incorrect API key: \[key\]\. Check its API key"):
        await chat.answer(HELLO, 5)


async def test_a_reply_may_hold_a_line_separator(served):
    server, chat = served
    event = 'data: {"choices": [{"delta": {"content": "One\u2028two"}, "finish_reason": "stop"}]}\r\n\r\n'
    server.answers = [Response(event)]

    assert await chat.answer(HELLO, 5) == "One\u2028two"
