"""Tunes agents that wait over 3 s: python -m benchmarks.calls.tune_outside pipecat livekit vapi

Each is tuned by `voicelab tune --agent`. The first two are real bots with the plug-in, described in tests/support/bots.
LiveKit's server is a stand-in, and so is all of Vapi.
"""

import argparse
import json
import sys
from contextlib import contextmanager

from benchmarks.calls.rig import fresh_lab, spoken
from tests.support.bots.running import BotConfig, livekit_bot, pipecat_bot
from tests.support.threads import in_thread

MISTUNED_S = 3.2
GOOD_SCORE = 95
MOST_CALLS = 6


@contextmanager
def pipecat(config, workspace):
    with pipecat_bot(config) as addresses:
        yield addresses["pipecat_websocket"], {}


@contextmanager
def livekit(config, workspace):
    with livekit_bot(config) as (address, keys):
        yield address, {"api_key": keys["LIVEKIT_API_KEY"], "api_secret": keys["LIVEKIT_API_SECRET"]}


@contextmanager
def vapi(config, workspace):
    from tests.support.hosted.base import AGENT_ID
    from tests.support.hosted.talking_vapi import TalkingVapi

    greeting, *replies = spoken(workspace, [config.greeting, *config.replies], config.voice)
    end = TalkingVapi(greeting, replies)
    with in_thread(end):
        yield f"vapi:{AGENT_ID}", end.secrets


BOTS = {"pipecat": pipecat, "livekit": livekit, "vapi": vapi}


def tune(lab, workspace, name, has_interims):
    from django.conf import settings

    from calls.agents.secrets import AgentSecrets
    from calls.models import Agent
    from reviews.lifecycle.writing import latest_report

    config = BotConfig(settings.MODEL_SERVER_URL, silence_s=MISTUNED_S, is_scripted=True, has_interims=has_interims)
    with BOTS[name](config, workspace) as (address, secrets):
        Agent.objects.create(workspace=workspace, name=name, address=address, secrets=AgentSecrets(**secrets))
        ran = lab.run("tune", "--agent", name, "--json")
    result = json.loads(ran.stdout)
    for attempt in result["attempts"]:
        report = latest_report(attempt["call_id"])
        print(f"score {report.score}, median wait {report.summary.median_wait_s} s: {attempt['note']}")
        for finding in (finding for finding in report.findings if finding.lowers_score):
            print(f"    {finding.code} at {finding.at_s}: {finding.evidence}")
    print("Stages:", ", ".join(sorted({stage for reply in result["after"]["replies"] for stage in reply["stages_ms"]})))
    print(f"{name}: {result['calls']} calls, confirmed: {result['confirmed']}, changed: {result['changed']}")
    return result["confirmed"] and result["calls"] <= MOST_CALLS and result["after"]["score"] >= GOOD_SCORE


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bots", nargs="+", choices=BOTS)
    parser.add_argument("--no-interims", action="store_true", help="the bots transcribe a turn only once it has ended")
    options = parser.parse_args()
    with fresh_lab() as (lab, workspace):
        reached = [tune(lab, workspace, name, not options.no_interims) for name in options.bots]
    sys.exit(not all(reached))


if __name__ == "__main__":
    main()
