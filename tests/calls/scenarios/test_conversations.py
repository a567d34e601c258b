"""Whole calls of the listening caller, under a clock that stands still while a model works."""

import json
from contextlib import aclosing
from functools import partial

import numpy as np
import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from calls.record.events import Notice, StepPlayed
from calls.scenarios.conditions import SPEECH_DB, PoorConnection
from calls.scenarios.files.shapes import ScenarioShape
from calls.scenarios.listening.respondent import Respondent
from calls.scenarios.rehearsal import rehearse
from calls.scenarios.script import LineCondition
from calls.scenarios.speaking import caller_endpoints
from calls.transports.base import Frame
from calls.transports.scripted import ScriptedTransport
from tests.support.lockstep import LockstepClock, Tape, sounds_s, tone
from tests.support.servers import serve_asgi
from voicelab.audio.pcm import level_db, samples, seconds, silence
from voicelab.inference.servers import Endpoint

ANSWERS = {"name": "Sam Taylor.", "phone number": "555-0142.", "date of birth": "March third, nineteen sixty."}


def speech_of(texts, **caller):
    return rehearse(caller_endpoints(), ScenarioShape(name="voice", steps=texts, caller=caller).script())


async def call(turns, chat=None, **scenario):
    """The agent takes its next turn half a second after each thing that the caller says."""
    script, voices = ScenarioShape(name="test", **scenario).script(), await speech_of(turns, voice="ljspeech")
    respondent, tape, due_s = Respondent(script, caller_endpoints(), chat), Tape(), 0.0
    clock = LockstepClock(lambda: respondent.is_thinking)
    transport = ScriptedTransport(script, partial(rehearse, caller_endpoints()), clock, respondent)
    await transport.prepare()
    async with aclosing(respondent):
        async for item in transport.traffic():
            (tape.record if isinstance(item, Frame) else tape.note)(item)
            if isinstance(item, StepPlayed):
                due_s = item.end_s + 0.5
            if voices and clock.now_s >= due_s:
                transport.play(voices.pop(0))
                due_s = np.inf
    return tape


async def test_it_answers_what_is_asked_corrects_a_digit_and_hangs_up(model_server):
    turns = [
        "Hello. What is your phone number?",
        "I have five five five, zero one eight two. Is that correct?",
        "I have five five five, zero one four two. Is that correct?",
        "Thank you. When is your birthday?",
        "You are booked. Goodbye.",
    ]

    tape = await call(turns, answers=ANSWERS)

    played = tape.of(StepPlayed)
    expected = ["555-0142.", "No, that's wrong. 555-0142.", "Yes, that's right.", ANSWERS["date of birth"]]
    assert [step.text for step in played] == expected
    ends_s = [end_s for _, end_s in tape.sounds_s("voice", 1)]
    assert [step.at_s - end_s for step, end_s in zip(played, ends_s, strict=False)] == pytest.approx(
        [1.1] * 4, abs=0.15
    )
    assert seconds(tape.track("voice")) == pytest.approx(ends_s[-1] + 3, abs=0.15)


async def test_it_hangs_up_at_its_turn_limit_and_says_so(model_server):
    tape = await call(["What is your name?"] * 3, answers={"name": "Sam Taylor."}, max_turns=1)

    assert len(tape.of(StepPlayed)) == 1
    assert "limit of 1 turns" in tape.of(Notice)[0].text


async def test_a_chat_model_pursues_the_goal_and_is_named(model_server):
    asked, lines = [], iter(["(warming up)", "A table for two, please.", "[END]"])

    async def complete(request):
        asked.append((await request.json())["messages"])
        chunk = {"choices": [{"delta": {"content": next(lines)}, "finish_reason": "stop"}]}
        return Response(f"data: {json.dumps(chunk)}\n\n", media_type="text/event-stream")

    with serve_asgi(Starlette(routes=[Route("/v1/chat/completions", complete, methods=["POST"])])) as url:
        chat = Endpoint(f"{url}/v1", "", "big-model", "openai")
        tape = await call(["How can I help?", "It is booked."], chat, persona="In a hurry", goal="Book a table")

    assert [step.text for step in tape.of(StepPlayed)] == ["A table for two, please."]
    assert "big-model" in tape.of(Notice)[0].text
    assert [message["role"] for message in asked[-1]] == ["system", "user", "assistant", "user"]
    assert ("Book a table" in asked[-1][0]["content"], "help" in asked[-1][1]["content"]) == (True, True)


async def test_a_caller_has_its_own_pace_and_pauses_in_a_number(model_server):
    [[usual], [slow], [pausing]] = [
        await speech_of(["202-555-0142"], **caller) for caller in ({}, {"speed": 0.7}, {"dictation_pause_ms": 600})
    ]

    assert seconds(slow) > 1.15 * seconds(usual)
    assert [len(sounds_s(audio, 0.55)) for audio in (usual, pausing)] == [1, 3]


def test_a_recording_of_noise_is_looped_at_its_level():
    quiet = silence(samples(2))

    carried = PoorConnection(LineCondition(noise="hum.wav", noise_snr_db=10), noise=tone(0.5, 1000)).carry(quiet, quiet)

    assert level_db(carried) == pytest.approx(SPEECH_DB - 10, abs=0.1)
    assert np.abs(np.fft.rfft(carried)).argmax() == 2000
