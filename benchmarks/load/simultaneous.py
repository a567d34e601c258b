"""Many calls at once against an agent of known delay: python -m benchmarks.load.simultaneous [--calls 50]

The calls are placed together on a Lab with PostgreSQL, Redis and two more `calls` workers. The caller plays
recordings, so no model is at work. The error is the wait in each call's review, less the agent's delay.
"""

import argparse
import gc
import math
import sys
import time
from collections import deque
from itertools import cycle, islice

import numpy as np
import psutil
from anyio.from_thread import start_blocking_portal

from benchmarks.calls.rig import fresh_lab, spoken
from tests.support.backends import Postgres, Redis
from tests.support.waiting import wait_until

TARGET_MS = 30


def recorded_script(workspace, questions):
    from django.core.files.base import ContentFile
    from django.core.files.storage import default_storage

    from calls.scenarios.script import Script, ScriptStep
    from calls.scenarios.shipped import find_scenario
    from voicelab.audio.wav import to_wav

    texts = [step.text for step in find_scenario(workspace, "questions").script().steps]
    names = [default_storage.save("question.wav", ContentFile(to_wav(audio))) for audio in spoken(workspace, texts)]
    return Script(name="recorded", steps=tuple(ScriptStep(recording=name) for name in islice(cycle(names), questions)))


def hold_calls(workspace, script, agent_url, count):
    """Gives the calls with their reviews, and how busy the processors were while all of them were running."""
    from calls.models import Call
    from calls.session.dialling import place_test_call
    from reviews.lifecycle.backlog import owe_review, wait_for_review

    calls = [place_test_call(workspace, scenario=script, agent=agent_url) for _ in range(count)]
    for call in calls:
        owe_review(call, timing_only=True)
    answered = Call.objects.filter(status="running", duration_s__gt=0)
    wait_until(lambda: answered.count() == count, f"{count} calls to be running at once")
    busy_percent = psutil.cpu_percent(interval=3 * len(script.steps))
    # Seldom, since the agent shares this process.
    while answered.exists():
        time.sleep(1)
    return [(call, wait_for_review(call)) for call in calls], busy_percent


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--calls", type=int, default=50)
    parser.add_argument("--questions", type=int, default=15, help="in each call")
    parser.add_argument("--delay-ms", type=int, default=700, help="a multiple of 20")
    options = parser.parse_args()
    worker = ["worker", "calls", "--concurrency", math.ceil(options.calls / 2)]
    with (
        Postgres() as postgres,
        Redis() as redis,
        fresh_lab(DATABASE_URL=postgres.new_url(), REDIS_URL=redis.new_url()) as (lab, workspace),
        lab.running(*worker),
        lab.running(*worker),
    ):
        from tests.support.stand_in_agent import FixedDelayAgent

        script = recorded_script(workspace, options.questions)
        agent = FixedDelayAgent(*spoken(workspace, ["Yes, of course."], "ljspeech"), options.delay_ms)
        agent.received = deque(maxlen=0)
        gc.freeze()
        with (
            start_blocking_portal(backend_options={"use_uvloop": True}) as portal,
            portal.wrap_async_context_manager(agent.serving()) as url,
        ):
            reviewed, busy_percent = hold_calls(workspace, script, url, options.calls)

    replies = [reply for _, report in reviewed for reply in report.replies]
    errors_ms = [abs(1000 * reply.wait_s - options.delay_ms) for reply in replies if reply.wait_s is not None]
    median_ms, p95_ms, worst_ms = np.percentile(errors_ms, [50, 95, 100])
    done = sum(call.status == "done" for call, _ in reviewed)
    print(f"{done} of {options.calls} calls done, with the processors {busy_percent:.0f}% busy")
    print(f"{len(errors_ms)} of {options.calls * options.questions} replies timed, all of them counted below")
    print(f"{sum(reply.trusted_wait_s is None for reply in replies)} marked unreliable")
    print(f"Error: median {median_ms:.0f} ms, p95 {p95_ms:.0f} ms, worst {worst_ms:.0f} ms")
    sys.exit(done < options.calls or bool(p95_ms >= TARGET_MS))


if __name__ == "__main__":
    main()
