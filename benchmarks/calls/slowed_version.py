"""A Pipecat bot with the plug-in is slowed by a new version: python -m benchmarks.calls.slowed_version

The bot reports its own calls, as in production; the Lab places none of them. The new version waits longer for the
caller to finish. It fails unless that raises exactly one alert, which names the version and the stage.
The bot warns that it cannot confirm these as test calls, and so treats them as live ones, which is what is wanted.
"""

import argparse
import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx

from benchmarks.calls.rig import join, record_calling, spoken
from tests.support.bots.running import BotConfig, pipecat_bot
from tests.support.lab import Lab
from tests.support.waiting import wait_until

SILENCE_S = {"1.0": 0.4, "1.1": 2.0}
QUESTIONS = ("Are you open today?", "Where can I park?", "Do you sell bread?")


def start_bots(stack, lab, token):
    from django.conf import settings

    def start(version):
        variables = {"URL": lab.url, "TOKEN": token, "AGENT": "shop", "VERSION": version}
        config = BotConfig(
            settings.MODEL_SERVER_URL,
            silence_s=SILENCE_S[version],
            greeting="Hello.",
            max_reply_tokens=6,
            variables={f"VOICELAB_{name}": value for name, value in variables.items()},
        )
        return stack.enter_context(pipecat_bot(config))["media_streams"]

    with ThreadPoolExecutor() as pool:
        return dict(zip(SILENCE_S, pool.map(start, SILENCE_S), strict=True))


def call(address, utterance, recording):
    from calls.scenarios.script import Script, ScriptStep
    from tests.support.stand_in_agent import agent_at

    async def played(_):
        return [utterance]

    record_calling(agent_at(address), Script(name="one question", steps=(ScriptStep(),)), played, recording)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--calls", type=int, nargs=2, default=[20, 10], metavar=("OLD", "NEW"))
    counts = dict(zip(SILENCE_S, parser.parse_args().calls, strict=True))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        lab = Lab(folder / "home")
        issue = "from voicelab.workspaces.tokens import issue_token; print(issue_token(workspace, administrator))"
        token = lab.load_demo(issue).split()[-1]
        join(stack.enter_context(lab))
        from voicelab.workspaces.models import Workspace

        api = httpx.Client(base_url=lab.url, headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60)
        utterances, addresses = spoken(Workspace.objects.get(), QUESTIONS), start_bots(stack, lab, token)
        for version, count in counts.items():
            for number in range(count):
                call(addresses[version], utterances[number % len(utterances)], folder / "call.wav")
            print(f"{count} calls to version {version}", flush=True)

        def all_reviewed():
            done = api.get("/api/calls/", params={"agent": "shop", "status": "done"}).json()
            return done["count"] == sum(counts.values()) and done["results"]

        print(
            "Median waits:",
            [(row["agent_version"], row["median_wait_s"]) for row in wait_until(all_reviewed, "the reviews")[::-1]],
        )
        alerts = wait_until(lambda: api.get("/api/alerts/").json()["results"], "an alert")
    print(json.dumps(alerts, indent=2), flush=True)
    named = [(alert["facts"].get("version"), (alert["facts"].get("stage") or {}).get("name")) for alert in alerts]
    sys.exit(named != [("1.1", "end_silence")])


if __name__ == "__main__":
    main()
