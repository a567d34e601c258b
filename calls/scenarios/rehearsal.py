"""Gets a scripted call ready, with the speech of its steps made before dialling."""

from collections.abc import Awaitable, Callable
from contextlib import aclosing
from functools import partial

from calls.audio.clock import WallClock
from calls.models import Call
from calls.scenarios.listening.persona import persona_endpoint
from calls.scenarios.listening.respondent import Respondent
from calls.scenarios.script import Script
from calls.scenarios.speaking import CallerVoice, caller_endpoints
from calls.transports.scripted import ScriptedTransport
from voicelab.audio.pcm import Audio
from voicelab.inference.servers import Endpoints
from voicelab.inference.speech import SpeechModels

Rehearse = Callable[[Endpoints, Script], Awaitable[list[Audio]]]


def scripted_transport(call: Call, shared: Rehearse | None = None) -> ScriptedTransport:
    script, endpoints = Script.model_validate(call.read_snapshot().scenario), caller_endpoints()
    chat = persona_endpoint(call.workspace_id) if script.goal else None
    respondent = Respondent(script, endpoints, chat) if script.listens else None
    return ScriptedTransport(script, partial(shared or rehearse, endpoints), WallClock(), respondent)


async def rehearse(endpoints: Endpoints, script: Script) -> list[Audio]:
    async with aclosing(SpeechModels(endpoints)) as speech:
        voice = CallerVoice(speech, script)
        return [await voice.perform(step) for step in script.steps]
