"""Calls from a stand-in for a hosted platform, into a real Lab: python -m benchmarks.hosted [--calls N] RECORDING

It sends webhooks for calls that hold RECORDING and places a test call, first on an idle Lab and then while the Lab
pulls N calls of a quarter of a second each. The stand-in runs in this process, on the same processors.
"""

import argparse
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from benchmarks.calls.rig import join
from tests.support.lab import Lab
from tests.support.threads import in_thread
from tests.support.waiting import wait_until

TARGET_ACKNOWLEDGED_MS, TARGET_REVIEWED_S = 200, 30
TEST_CALL_S = 5
STEPS = 5


def time_webhook(client, account, hosted, audio):
    """Milliseconds until it is acknowledged, and seconds until its call is reviewed."""
    from reviews.models import Review

    [call] = hosted.add_calls(1, ago_s=90, audio=audio)
    body, headers = hosted.webhook(call)
    started = time.perf_counter()
    client.post(f"/hooks/platforms/{account.pk}/", content=body, headers=headers).raise_for_status()
    acknowledged_ms = 1000 * (time.perf_counter() - started)
    label = f"{account} {call.id}"
    wait_until(lambda: Review.objects.filter(call__label=label).exclude(score=None).exists(), "its review", 600)
    return acknowledged_ms, time.perf_counter() - started


def time_test_call(agent):
    """Seconds from placing it to dialling it, and from its end to its review."""
    from calls.models import Call
    from calls.session.dialling import hang_up, place_test_call

    call = place_test_call(agent.workspace, agent=agent)
    wait_until(lambda: call.events.exists(), "the test call", 120)
    time.sleep(TEST_CALL_S)
    hang_up(call)
    review = wait_until(call.reviews.first, "its review", 600)
    call = Call.objects.get(pk=call.pk)
    assert not call.failure, call.failure
    return (call.started_at - call.created_at).total_seconds(), (review.reviewed_at - call.ended_at).total_seconds()


def try_lab(title, lab, account, hosted, agent, options):
    """Whether it met the targets."""
    audio = options.recording.read_bytes()
    with httpx.Client(base_url=lab.url, trust_env=False, timeout=60) as client:
        times = [time_webhook(client, account, hosted, audio) for _ in range(options.webhooks)]
    (acknowledged_ms, reviewed_s), (dialled_s, judged_s) = zip(*times, strict=True), time_test_call(agent)
    print(
        f"{title}: webhooks acknowledged in {statistics.median(acknowledged_ms):.0f} ms (at most "
        f"{max(acknowledged_ms):.0f}) and reviewed in {statistics.median(reviewed_s):.1f} s (at most "
        f"{max(reviewed_s):.1f}); a test call dialled after {dialled_s:.2f} s, and reviewed {judged_s:.1f} s "
        "after it ended"
    )
    return max(acknowledged_ms) < TARGET_ACKNOWLEDGED_MS and max(reviewed_s) < TARGET_REVIEWED_S


def watch_pull(worker, account, calls):
    stored, started, cpu_s = account.arrivals.filter(is_stored=True, webhooks=0), time.perf_counter(), 0
    first_cpu_s = sum(worker.cpu_times()[:2])
    for step in range(1, STEPS + 1):
        while stored.count() < calls * step // STEPS:
            time.sleep(1)
        before_s, cpu_s = cpu_s, sum(worker.cpu_times()[:2]) - first_cpu_s
        print(
            f"{stored.count():>6} calls after {time.perf_counter() - started:.0f} s; the worker used "
            f"{cpu_s - before_s:.1f} s of processor for these, and holds {worker.memory_info().rss / 1e6:.0f} MB"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recording", type=Path, help="a call with two channels")
    parser.add_argument("--platform", choices=["vapi", "retell", "elevenlabs"], default="vapi")
    parser.add_argument("--calls", type=int, default=10_000)
    parser.add_argument("--webhooks", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as threads:
        lab = Lab(Path(folder) / "home")
        lab.load_demo()
        join(lab)
        from calls.agents.secrets import AgentSecrets
        from calls.hosted.models import PlatformAccount
        from calls.models import Agent, Call
        from reviews.arrivals.scheduling import start_again
        from tests.support.hosted.base import WEBHOOK_SECRET
        from tests.support.hosted.table import HOSTED_ENDS
        from voicelab.workspaces.models import Workspace

        hosted = HOSTED_ENDS[options.platform]()
        with in_thread(hosted), lab:
            account = PlatformAccount.objects.create(
                workspace=Workspace.objects.get(),
                platform=options.platform,
                api_key=hosted.key,
                webhook_secret="" if options.platform == "retell" else WEBHOOK_SECRET,
                address=hosted.address,
            )
            agent = wait_until(Agent.objects.filter(platform=options.platform).first, "the agent", 120)
            agent.secrets = AgentSecrets(**hosted.secrets)
            agent.save()
            met = try_lab("Idle", lab, account, hosted, agent, options)
            hosted.add_calls(options.calls, apart_s=10)
            start_again(account, from_history=True)
            watching = threads.submit(watch_pull, lab.child("default"), account, options.calls)
            wait_until(lambda: Call.objects.count() > options.calls // 10, "the pull to get going", 1800)
            met &= try_lab("Pulling", lab, account, hosted, agent, options)
            if watching.done():
                print("The pull ended before those figures were all taken. Pull more calls.")
            watching.result()
            labels = list(Call.objects.filter(is_test=False).values_list("label", flat=True))
            assert len(set(labels)) == len(labels) == len(hosted.calls)
    sys.exit(not met)


if __name__ == "__main__":
    main()
