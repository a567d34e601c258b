"""Whole calls on the cascade, with every model on a server that charges."""

import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from starlette.responses import Response

from calls.audio.pauses import tighten
from calls.record.events import AgentSaid, LanguageChanged, ToolCalled, Usage
from tests.calls.assistant.stand_ins import ChatServer
from tests.reviews.audio import speech
from tests.support.lockstep import lockstep_call, say
from tests.support.servers import serve_asgi
from tests.voicelab.inference.hosted import AudioServer, Gemini, OpenAIReasoner
from voicelab.audio.pcm import samples
from voicelab.audio.wav import to_wav
from voicelab.inference.models import ModelServer
from voicelab.modelserver.catalog import CALLER_VOICE

pytestmark = pytest.mark.usefixtures("model_server", "transactional_db")


def call_on(workspace, chat, audio, *steps, **settings):
    with serve_asgi(chat.app) as chat_url, serve_asgi(audio.app) as audio_url:
        servers = {
            "chat": (chat_url, "scripted"),
            "transcription": (audio_url, "gpt-transcribe"),
            "speech": (audio_url, "tts-1"),
        }
        for role, (url, model) in servers.items():
            paid = {"dialect": "openai", "address": url, "model": model, "api_key": "sk-secret"}
            ModelServer.objects.create(workspace=workspace, role=role, **paid)
        return lockstep_call(workspace, *steps, **settings)


def used(tape, kind):
    return sum(getattr(usage, kind) for usage in tape.of(Usage))


def says_monday(*gaps_s):
    """A recording of the word, said once more after each gap."""
    word = tighten(speech("Monday", CALLER_VOICE), 0.05)
    audio = np.concatenate([*(np.pad(word, (0, samples(gap_s))) for gap_s in gaps_s), word])
    return say("", recording=default_storage.save("monday.wav", ContentFile(to_wav(audio))))


def test_a_halting_turn_is_paid_for_three_times_at_most_and_all_of_it_is_metered(workspace):
    chat, audio = ChatServer(answers=[["Ready."], Response(status_code=429)]), AudioServer()

    tape = call_on(workspace, chat, audio, says_monday(0.2, 0.2, *[0.5] * 4), greeting="", end_silence_ms=900)

    assert [said.text for said in tape.of(AgentSaid)] == ["Noted."]
    assert len(audio.forms) == 3
    assert len(chat.requests) == 5, "the warming, the one refused, and three attempts"
    assert used(tape, "input_text_tokens") == 4 * 30
    assert used(tape, "transcribed_s") > 6
    assert used(tape, "spoken_chars") == sum(len(sent["input"]) for sent in audio.spoken)
    assert tape.of(LanguageChanged) == []


@pytest.mark.parametrize(("chat", "reply", "tools"), [(OpenAIReasoner(), "Noted.", 0), (Gemini(), "At nine.", 2)])
def test_a_call_is_held_on_a_hosted_reasoning_model(workspace, chat, reply, tools):
    tape = call_on(workspace, chat, AudioServer(), says_monday(), greeting="Welcome.")

    assert [said.text for said in tape.of(AgentSaid)] == ["Welcome.", reply]
    assert len(tape.of(ToolCalled)) == tools
