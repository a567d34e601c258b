"""Gets a scripted call ready, with all of the caller's speech made before dialling."""

import asyncio
from contextlib import aclosing
from functools import partial

from django.core.files.storage import default_storage

from calls.audio.clock import WallClock
from calls.audio.pauses import tighten
from calls.audio.utterances import read_utterance
from calls.engines.base import CallFault
from calls.models import Call
from calls.scenarios.conditions import at_speaking_level
from calls.scenarios.script import SPOKEN_ACTIONS, Script, ScriptStep
from calls.transports.scripted import ScriptedTransport
from voicelab.audio.pcm import Audio, silence
from voicelab.inference.servers import Endpoints, endpoints_for
from voicelab.inference.speech import SpeechModels

# A scenario's pauses are its steps, so the synthesiser may not add long ones of its own.
LONGEST_PAUSE_S = 0.15
# A person's recording keeps theirs.
LONGEST_RECORDED_PAUSE_S = 60.0


def scripted_transport(call: Call) -> ScriptedTransport:
    script = Script.model_validate(call.read_snapshot().scenario)
    return ScriptedTransport(script, partial(rehearse, endpoints_for(call.workspace_id)), WallClock())


async def rehearse(endpoints: Endpoints, script: Script) -> list[Audio]:
    async with aclosing(SpeechModels(endpoints)) as speech:
        voice = script.caller_voice or speech.caller_voice
        return [await _utterance(speech, voice, step) for step in script.steps]


async def _utterance(speech: SpeechModels, voice: str, step: ScriptStep) -> Audio:
    if step.action not in SPOKEN_ACTIONS:
        return silence(0)
    if step.recording:
        audio = tighten(await asyncio.to_thread(_stored_utterance, step.recording), LONGEST_RECORDED_PAUSE_S)
    else:
        audio = tighten(await speech.speak(step.text, voice=voice), LONGEST_PAUSE_S)
    return at_speaking_level(audio)


def _stored_utterance(name: str) -> Audio:
    try:
        with default_storage.open(name) as file:
            return read_utterance(file)
    except (OSError, ValueError) as error:
        raise CallFault(f"A recording of this scenario could not be read. Upload it again. ({error})") from error
