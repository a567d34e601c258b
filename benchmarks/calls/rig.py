"""A fresh `voicelab up` with the demo business, and the means to call it and read waits from the audio."""

import asyncio
import os
import statistics
import tempfile
from contextlib import contextmanager
from functools import partial
from itertools import cycle
from pathlib import Path

import django
import numpy as np
import soundfile

from tests.support.lab import Lab

SILENCE_MS = 500
HOUSE_RULES = (
    "Be polite to every caller, and keep each answer short enough to follow by ear.",
    "Give prices in whole dollars, and times of day in words.",
    "If a question is about something that the shop does not offer, say so plainly.",
    "Never promise a date for a repair that has not been booked.",
    "Customers who are upset should be offered a call back from the manager.",
    "Do not read out web addresses, since nobody can write them down in time.",
    "When a caller asks for directions, mention the nearest landmark.",
)


def join(lab):
    os.environ.update(lab.environment, DJANGO_SETTINGS_MODULE="voicelab.settings")
    django.setup()


@contextmanager
def fresh_lab(**variables):
    """Gives the Lab and its workspace. This process joins it, so the project's modules can be imported inside."""
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(Path(folder) / "home", **variables)
        lab.environment["PUBLIC_URL"] = lab.url
        with lab:
            join(lab)
            from calls.models import Call
            from calls.session.dialling import hang_up
            from reviews.lifecycle.backlog import wait_for_review
            from tests.support.waiting import wait_until

            demo_call = wait_until(Call.objects.first, "the demo call")
            hang_up(demo_call)
            wait_for_review(demo_call)
            yield lab, demo_call.workspace


def instructions_of(workspace, total_chars):
    """Settings under which the rendered instructions come to about `total_chars`."""
    from calls.record.snapshotting import take_snapshot

    settings = {"instructions": take_snapshot(workspace).value("instructions"), "instructions_budget_chars": 20_000}
    missing_chars, rules = total_chars - take_snapshot(workspace).instructions_chars, []
    for rule in cycle(HOUSE_RULES):
        if (missing_chars := missing_chars - len(rule) - 1) < -len(rule) / 2:
            return {**settings, "instructions": " ".join([*rules, settings["instructions"]])}
        rules.append(rule)
    raise AssertionError


def reviewed_call(workspace, scenario, **settings):
    """Gives the call and its review."""
    from calls.session.dialling import place_test_call
    from reviews.lifecycle.backlog import wait_for_review
    from reviews.lifecycle.writing import latest_report

    call = place_test_call(workspace, scenario=scenario, overrides=settings)
    wait_for_review(call)
    call.refresh_from_db()
    assert call.status == "done", call.failure
    return call, latest_report(call.pk)


def record_calling(agent, script, utterances, path):
    """Plays Twilio's side against `agent`, and writes what the caller's end heard."""
    from calls.audio.clock import WallClock
    from calls.record.snapshot import Snapshot
    from calls.session.runner import Runner
    from calls.transports.scripted import ScriptedTransport
    from tests.support.lockstep import Tape

    tape, transport = Tape(), ScriptedTransport(script, utterances, WallClock())

    async def converse():
        ended = await Runner(transport, agent, Snapshot(), tape).run()
        assert ended.by == "caller", ended.reason

    asyncio.run(converse())
    soundfile.write(path, np.column_stack([tape.track("caller"), tape.track("voice")]), 16_000)


def timeline_of_calling(workspace, agent, scenario):
    from calls.scenarios.rehearsal import rehearse
    from calls.scenarios.shipped import find_scenario
    from reviews.listening import listen
    from voicelab.inference.servers import endpoints_for

    script = find_scenario(workspace, scenario).script()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "call.wav"
        record_calling(agent, script, partial(rehearse, endpoints_for(workspace.pk)), path)
        return listen([path])


def spoken(workspace, texts, voice=""):
    """The audio of each text, as the scripted caller would say it."""
    from calls.scenarios.rehearsal import rehearse
    from calls.scenarios.script import Script, ScriptStep
    from voicelab.inference.servers import endpoints_for

    script = Script(name="spoken", steps=tuple(ScriptStep(text=text) for text in texts), caller_voice=voice)
    return asyncio.run(rehearse(endpoints_for(workspace.pk), script))


def describe(name, waits_s):
    """Prints a row, and gives the median wait in milliseconds."""
    waits_ms = [1000 * wait_s for wait_s in waits_s]
    median_ms = statistics.median(waits_ms)
    print(
        f"{name:42} {len(waits_ms):3} replies   median {median_ms:5.0f} ms   p95 {np.percentile(waits_ms, 95):5.0f} ms"
        f"   beyond the window {median_ms - SILENCE_MS:5.0f} ms",
        flush=True,
    )
    return median_ms
