"""Lets the editor play a step, and a scenario's noise."""

from contextlib import aclosing
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.http import require_safe

from calls.models import Scenario, ScenarioStep
from calls.scenarios.conditions import PoorConnection
from calls.scenarios.script import SPOKEN_ACTIONS, Script
from voicelab.audio.pcm import Audio
from voicelab.audio.wav import to_wav
from voicelab.inference.connection import run_blocking
from voicelab.inference.faults import ModelFault
from voicelab.inference.speech import SpeechModels
from voicelab.web.downloads import ranged_response
from voicelab.workspaces.access import lab_page, open_row


@lab_page
@require_safe
def step_recording(request: HttpRequest, pk: int) -> HttpResponseBase:
    return ranged_response(request, open_row(request, ScenarioStep, pk=pk, recording__gt="").recording)


@lab_page
@require_safe
def noise(request: HttpRequest, pk: int) -> HttpResponseBase:
    return ranged_response(request, open_row(request, Scenario, pk=pk, noise__gt="").noise)


@lab_page
@require_safe
def step_speech(request: HttpRequest, pk: int) -> HttpResponse:
    """The words of a step in its caller's voice and pace."""
    step = open_row(request, ScenarioStep, pk=pk, action__in=SPOKEN_ACTIONS, text__gt="")
    script = step.scenario.caller().applied_to(Script(name="", steps=()))

    async def speak() -> Audio:
        from calls.scenarios.speaking import CallerVoice, caller_endpoints  # Loads the decoder.

        async with aclosing(SpeechModels(caller_endpoints())) as speech:
            return await CallerVoice(speech, script).say(step.text)

    try:
        audio = PoorConnection(script.condition).coloured(run_blocking(speak()))
    except ModelFault as fault:
        return HttpResponse(str(fault), content_type="text/plain", status=HTTPStatus.CONFLICT)
    return HttpResponse(to_wav(audio), content_type="audio/wav")
