"""Twenty one-minute calls to an outside agent, as one experiment: python -m benchmarks.calls.side_by_side

The Lab is a plain `voicelab up`. The time runs from starting the experiment to its result, so it includes making the
caller's speech and reviewing every call with its words. The error is each review's wait, less the agent's known delay.
"""

import argparse
import gc
import sys
import time
from collections import deque
from itertools import cycle, islice

import numpy as np
from anyio.from_thread import start_blocking_portal

from benchmarks.calls.rig import fresh_lab, spoken

DELAY_MS = 700
QUESTIONS = 8
REPLY = "Yes, of course, and I would be glad to help you with that today."
TARGET_S = 180
TARGET_MS = 40


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--calls", type=int, default=20, help="an even number")
    options = parser.parse_args()
    with fresh_lab() as (_, workspace):
        from calls.agents.finding import find_agent
        from calls.scenarios.script import Script
        from calls.scenarios.shipped import find_scenario
        from reviews.tuning.runs import running, starting
        from tests.support.stand_in_agent import FixedDelayAgent

        questions = find_scenario(workspace, "questions").script().steps
        script = Script(name="minute", steps=tuple(islice(cycle(questions), QUESTIONS)))
        agent = FixedDelayAgent(*spoken(workspace, [REPLY], "ljspeech"), DELAY_MS)
        agent.received = deque(maxlen=0)
        gc.freeze()
        with (
            start_blocking_portal(backend_options={"use_uvloop": True}) as portal,
            portal.wrap_async_context_manager(agent.serving()) as url,
        ):
            began = time.monotonic()
            sides = {"agents": [find_agent(workspace, url)], "settings": {"speed": 1.1}}
            run = starting.start_experiment(workspace, scenarios=[script], calls_a_side=options.calls // 2, **sides)
            while run.status == "running":
                # Seldom, since the agent shares this process.
                time.sleep(1)
                run.refresh_from_db()
            took_s = time.monotonic() - began
        finished = running.finished_calls(run)

    replies = [reply for done in finished for reply in done.report.replies if reply.wait_s is not None]
    median_ms, p95_ms, worst_ms = np.percentile([abs(1000 * r.wait_s - DELAY_MS) for r in replies], [50, 95, 100])
    length_s = np.mean([done.call.duration_s for done in finished])
    held_s = (max(done.call.ended_at for done in finished) - run.created_at).total_seconds()
    print(f"{len(finished)} of {options.calls} calls of {length_s:.0f} s done. {run.reason}")
    print(f"The last ended after {held_s:.0f} s, and all were reviewed after {took_s:.0f} s")
    print(f"{len(replies)} of {options.calls * QUESTIONS} replies timed, all of them counted below")
    print(f"{sum(reply.trusted_wait_s is None for reply in replies)} marked unreliable")
    print(f"Error: median {median_ms:.0f} ms, p95 {p95_ms:.0f} ms, worst {worst_ms:.0f} ms")
    sys.exit(len(finished) < options.calls or took_s > TARGET_S or bool(p95_ms >= TARGET_MS))


if __name__ == "__main__":
    main()
