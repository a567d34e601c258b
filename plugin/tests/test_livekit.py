"""On a real session with no room."""

import asyncio
import json
from types import SimpleNamespace

import pytest
from livekit.agents import Agent, AgentSession, FunctionToolsExecutedEvent, llm

from voicelab_plugin import Lab
from voicelab_plugin.livekit import attach, stages_of


def reports_of(agent, settings):
    async def hold():
        sent = asyncio.Queue()

        async def publish_data(text, topic):
            sent.put_nowait(json.loads(text))

        job = SimpleNamespace(
            job=SimpleNamespace(
                room=SimpleNamespace(
                    metadata=json.dumps({"voicelab_call_id": "1", "voicelab_settings": json.dumps(settings)})
                )
            ),
            room=SimpleNamespace(local_participant=SimpleNamespace(publish_data=publish_data)),
            wait_for_participant=lambda: asyncio.sleep(0),
            add_shutdown_callback=lambda callback: None,
        )
        handling = {"turn_detection": "manual", "endpointing": {"min_delay": 3}, "interruption": {"mode": "vad"}}
        session = AgentSession(vad=None, turn_handling=handling)
        attach(session, job, lab=Lab(url=""))
        await session.start(agent, record=False)
        asked = llm.FunctionCall(call_id="1", name="hours", arguments="{}")
        output = llm.FunctionCallOutput(call_id="1", output="No such day", is_error=True)
        done = FunctionToolsExecutedEvent(function_calls=[asked], function_call_outputs=[output])
        session.emit("function_tools_executed", done)
        reports = [await asyncio.wait_for(sent.get(), 60) for _ in range(2)]
        await session.aclose()
        return session, reports[0]["settings"], reports[1]["events"][0]

    return asyncio.run(hold())


def test_settings_are_applied_and_confirmed_and_tools_reported():
    agent = Agent(instructions="Its own.")

    session, settings, tool = reports_of(agent, {"end_silence_ms": 400, "instructions": "Be brief."})

    assert (session.options.endpointing["min_delay"], agent.instructions) == (0.4, "Be brief.")
    assert (settings["end_silence_ms"], settings["instructions"]) == (400, "Be brief.")
    assert (tool["name"], tool["result"], tool["failed"]) == ("hours", "No such day", True)


def test_a_setting_that_the_agent_overrides_is_not_confirmed():
    agent = Agent(instructions="Its own.", turn_handling={"endpointing": {"min_delay": 2}})

    _, settings, _ = reports_of(agent, {"end_silence_ms": 400})

    assert not {"end_silence_ms", "instructions"} & settings.keys()


def test_work_hidden_by_the_silence_window_is_not_counted_again():
    reply = {"llm_node_ttft": 0.9, "llm_node_ttfs": 1.0, "tts_node_ttfb": 0.2}

    stages_ms = stages_of(1.5, {"end_of_turn_delay": 1.0, "transcription_delay": 0.3}, reply, 1.0, 0)

    assert stages_ms == pytest.approx({"end_silence": 1000, "first_token": 200, "first_clause": 100, "speech": 200})
