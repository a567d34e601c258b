from contextlib import ExitStack, aclosing
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.calls.assistant.stand_ins import ChatServer
from tests.support.lockstep import tone
from tests.support.servers import serve_asgi
from tests.voicelab.inference.hosted import AudioServer, Gemini, OpenAIReasoner, Thinker
from voicelab.audio.wav import to_wav
from voicelab.inference.adapting import in_alternation
from voicelab.inference.chat import ChatModel
from voicelab.inference.dialects import ROLES
from voicelab.inference.servers import Endpoint, Endpoints
from voicelab.inference.speech import SpeechModels, Transcript
from voicelab.inference.trials import try_connection

HELLO = {"model": "scripted", "messages": [{"role": "user", "content": "Hello."}], "temperature": 0.2}
NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}


@pytest.fixture
def at():
    with ExitStack() as servers:

        def at(server, dialect="openai", model="scripted"):
            return Endpoint(f"{servers.enter_context(serve_asgi(server.app))}/v1", "", model, dialect)

        yield at


def speech_models(endpoint):
    return aclosing(SpeechModels(Endpoints(**dict.fromkeys(ROLES, endpoint))))


@given(st.lists(st.sampled_from(["user", "assistant", "tool"]), max_size=8))
def test_any_history_is_put_in_alternation_and_loses_no_words(roles):
    messages = [{"role": "system", "content": "Be brief."}]
    for number, role in enumerate(roles):
        messages += [{"role": "assistant", "content": "", "tool_calls": [number]}] * (role == "tool")
        messages.append({"role": role, "content": f"<{number}>"})

    sent = in_alternation(messages)

    assert ChatServer().refusal_of({"messages": sent}) is None
    assert all(f"<{number}>" in str(sent) for number in range(len(roles)))
    assert str(sent).count("tool_calls") == roles.count("tool")


@pytest.mark.parametrize(
    ("server", "dialect"),
    [
        (OpenAIReasoner(efforts=("none", "low")), "openai"),
        (OpenAIReasoner(), "openai"),
        (OpenAIReasoner(efforts=()), "openai"),
        (Thinker(), "openai"),
        (Thinker(switch=NO_THINKING), "vllm"),
        (Thinker(switch={"cannot": "be stopped"}), "lm_studio"),
    ],
)
async def test_a_reasoning_model_answers_within_a_calls_limit_and_is_asked_once_from_then_on(at, server, dialect):
    async with aclosing(ChatModel(at(server, dialect))) as chat:
        assert await chat.answer(HELLO, 60) == "Noted."
        server.requests.clear()
        assert await chat.answer(HELLO, 60) == "Noted."

    assert len(server.requests) == 1


async def test_ollama_is_told_at_once_not_to_think_except_in_typed_chat(at):
    async with aclosing(ChatModel(at(server := Thinker(), "ollama"))) as chat:
        await chat.answer(HELLO, 60)
        [chunk async for chunk in chat.stream(HELLO, 2048, may_think=True)]

    assert [request.get("reasoning_effort") for request in server.requests] == ["none", None]


async def test_room_to_think_does_not_lengthen_the_reply(at):
    server = Thinker(switch={"cannot": "be stopped"}, answers=[["and "] * 100])

    async with aclosing(ChatModel(at(server))) as chat:
        assert len((await chat.answer(HELLO, 10)).split()) == 11


async def test_gpt_transcribe_takes_and_gives_languages(at):
    async with speech_models(at(server := AudioServer(), model="gpt-transcribe")) as models:
        assert [(await models.transcribe(tone(0.1), language)).language for language in (None, "fr")] == ["en", "fr"]

    assert server.forms[1]["languages[]"] == "fr"


async def test_a_vllm_model_without_timestamps_is_asked_plainly_from_then_on(at):
    async with speech_models(at(server := AudioServer(), "vllm", "qwen3-asr")) as models:
        assert [await models.transcribe(tone(0.1)) for _ in range(2)] == [Transcript(server.words)] * 2

    assert ["response_format" in form for form in server.forms] == [True, False, False]


@pytest.mark.parametrize(
    ("server", "role", "model", "ok", "told"),
    [
        (OpenAIReasoner(), "chat", "scripted", True, "held a turn, without a temperature, and said “Noted.”"),
        (Gemini(), "chat", "scripted", True, "said “At nine.”"),
        (ChatServer(capabilities=None, refuses=("tools",)), "chat", "scripted", True, "without tools"),
        (ChatServer(answers=[[]]), "chat", "scripted", False, "wrote no words"),
        (ChatServer(refuses=("stream_options",)), "chat", "scripted", False, "HTTP 400"),
        (AudioServer(), "transcription", "gpt-transcribe", True, "heard “When do you open?”"),
        (AudioServer(words=""), "transcription", "gpt-transcribe", False, "heard no words"),
        (AudioServer(), "speech", "tts-1", True, "shuts down on 2027-01-06"),
        (AudioServer(voices=("mine",)), "speech", "tts-1", False, "Voice 'alloy' not found"),
        (AudioServer(speech=b"<html>"), "speech", "tts-1", False, "is not audio"),
        (AudioServer(speech=to_wav(tone(0.5) * 0)), "speech", "tts-1", False, "silent"),
    ],
)
def test_test_connection_passes_only_if_a_turn_would(at, server, role, model, ok, told):
    result = try_connection(at(server, model=model), role)

    assert (result.ok, told in result.message) == (ok, True), result.message


def test_a_speech_server_may_be_given_a_voice_of_its_own_and_llama_server_has_no_speech(at):
    endpoint = replace(at(AudioServer(voices=("mine",)), model="tts-1"), voice="mine")

    assert "in the voice mine" in try_connection(endpoint, "speech").message
    assert "has no speech endpoint" in try_connection(replace(endpoint, dialect="llama_server"), "speech").message
