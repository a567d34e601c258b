"""The caller's speech: synthesised by the built-in server, or read from a stored recording."""

import asyncio

import numpy as np
from django.core.files.storage import default_storage

from calls.audio.pauses import tighten
from calls.audio.utterances import read_utterance
from calls.engines.base import CallFault
from calls.scenarios.conditions import at_speaking_level
from calls.scenarios.dictation import in_groups
from calls.scenarios.script import SPOKEN_ACTIONS, Script, ScriptStep
from voicelab.audio.pcm import Audio, samples, silence
from voicelab.inference.dialects import ROLES
from voicelab.inference.servers import Endpoints, built_in_endpoint
from voicelab.inference.speech import SpeechModels
from voicelab.modelserver.catalog import CALLER_VOICE, VOICES

# A scenario's pauses are its steps, so the synthesiser may not add long ones of its own.
LONGEST_PAUSE_S = 0.15
# A person's recording keeps theirs.
LONGEST_RECORDED_PAUSE_S = 60.0


def caller_endpoints() -> Endpoints:
    """Whatever serves the agent, so that the caller is the same in every call and costs nothing."""
    return Endpoints(**{role: built_in_endpoint(role) for role in ROLES})


class CallerVoice:
    def __init__(self, speech: SpeechModels, script: Script) -> None:
        self._speech, self._script = speech, script
        # A call queued by the first release may name another server's voice.
        self._voice = script.caller_voice if script.caller_voice in VOICES else CALLER_VOICE

    async def perform(self, step: ScriptStep) -> Audio:
        if step.action not in SPOKEN_ACTIONS:
            return silence(0)
        if step.recording:
            return at_speaking_level(tighten(await stored_audio(step.recording), LONGEST_RECORDED_PAUSE_S))
        return await self.say(step.text)

    async def say(self, text: str) -> Audio:
        groups, pause = in_groups(text), silence(samples(self._script.dictation_pause_ms / 1000))
        pieces = []
        for group in groups if len(pause) else [" ".join(groups)]:
            spoken = await self._speech.speak(group, voice=self._voice, speed=self._script.speed)
            pieces += [pause, at_speaking_level(tighten(spoken, LONGEST_PAUSE_S))]
        return np.concatenate(pieces[1:])


async def stored_audio(name: str) -> Audio:
    def read() -> Audio:
        with default_storage.open(name) as file:
            return read_utterance(file)

    try:
        return await asyncio.to_thread(read)
    except (OSError, ValueError) as error:
        raise CallFault(f"A recording of this scenario could not be read. Upload it again. ({error})") from error
