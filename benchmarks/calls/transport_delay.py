"""What each transport adds to a known delay: python -m benchmarks.calls.transport_delay [TRANSPORT...]

A stand-in agent on this machine answers a fixed number of samples after the caller's last sound, and has no buffer of
its own. The wait is read from the recording's samples, so the difference is the transport's, there and back. As in
a review, the time that the transport measured its own buffers to hold the audio is taken off.
"""

import argparse
import asyncio
import os
import statistics
import tempfile

import django

KNOWN_DELAY_MS = 400


async def measure(name, end, replies):
    from calls.audio.clock import WallClock
    from calls.record.events import Notice
    from calls.record.snapshot import Snapshot
    from reviews.analysis.reconcile import ReconciledCall
    from reviews.timeline import Timeline
    from tests.support.far_ends.base import call_in_real_time
    from tests.support.lockstep import step
    from tests.support.stand_in_agent import agent_at

    async with end.serving() as address:
        tape = await call_in_real_time(agent_at(address, **end.secrets), *[step("say")] * replies, clock=WallClock())
    assert tape.ended.by == "caller", tape.ended.reason
    answers_s = [start_s for start_s, _ in tape.sounds_s("voice", 0.3)]
    waits_s = [(end_s, min(s for s in answers_s if s > end_s)) for _, end_s in tape.sounds_s("caller", 0.3)]
    held_s = ReconciledCall(Timeline(0), Snapshot(), tape.events).held_s
    added_ms = [1000 * (start_s - held_s(start_s) - end_s) - KNOWN_DELAY_MS for end_s, start_s in waits_s]
    held_ms = statistics.median(1000 * held_s(start_s) for _, start_s in waits_s)
    print(
        f"{name:18} {len(added_ms)} replies   median {statistics.median(added_ms):+4.0f} ms"
        f"   from {min(added_ms):+.0f} to {max(added_ms):+.0f} ms   held {held_ms:.0f} ms",
        *(notice.text for notice in tape.of(Notice)),
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("transports", nargs="*", help="all of them, if none is named")
    parser.add_argument("--replies", type=int, default=7)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(DJANGO_SETTINGS_MODULE="voicelab.settings", VOICELAB_HOME=home)
        django.setup()
        from tests.support.far_ends.table import FAR_ENDS

        for name in options.transports or FAR_ENDS:
            asyncio.run(measure(name, FAR_ENDS[name](KNOWN_DELAY_MS), options.replies))


if __name__ == "__main__":
    main()
