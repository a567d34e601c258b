"""Tuning on real calls: python -m benchmarks.calls.tuning PART

slow, hasty: `voicelab tune` from either fault. Afterwards, the replay of that run's first call alone predicts the wait
under the tuned settings, and is compared with the later calls.
replay: the what-if grid over an hour of reviewed calls.
"""

import argparse
import json
import time

from benchmarks.calls.rig import fresh_lab

STARTS = {
    "slow": ("end_silence_ms=3500", "interrupt_min_ms=3000"),
    "hasty": ("end_silence_ms=200", "interrupt_min_ms=50"),
}
HOUR_S = 3600


def tune(lab, workspace, start):
    from reviews.lifecycle.writing import latest_report
    from reviews.replay.grid import REPLAYED, replay
    from reviews.tuning.what_if import material_from

    result = json.loads(lab.run("tune", "--json", *(word for setting in start for word in ("--set", setting))).stdout)
    for attempt in result["attempts"]:
        report = latest_report(attempt["call_id"])
        faults = ", ".join(finding.code for finding in report.findings if finding.lowers_score) or "no faults"
        print(f"score {report.score:3}, median wait {report.summary.median_wait_s:.2f} s, {faults}: {attempt['note']}")
    print(f"{result['calls']} calls, ending at {result['settings']}; confirmed: {result['confirmed']}")
    settings = (result["settings"][key] for key in REPLAYED)
    predicted_s = replay(material_from([result["before_call_id"]]), *settings, workspace.targets).median_wait_s
    measured_s = result["after"]["summary"]["median_wait_s"]
    print(f"Predicted a median wait of {predicted_s:.3f} s from the first call; the last measured {measured_s:.3f} s")


def time_replay(lab, workspace):
    from tests.support.conversation import Conversation
    from tests.support.written import written_call

    audio_s = 0
    while audio_s < HOUR_S:
        talk = Conversation().turns(8).interruption(0.7).backchannel(stops=False).turns(4).interruption(2.4)
        audio_s += written_call(workspace, talk).duration_s
    for _ in range(2):
        started = time.perf_counter()
        replayed = lab.api.get("/api/what-if/").json()["prediction"]
        took_s = time.perf_counter() - started
        print(f"{len(replayed['grid'])} points over {replayed['audio_s'] / 60:.0f} minutes, by the API: {took_s:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=[*STARTS, "replay"])
    parts = parser.parse_args().parts
    with fresh_lab() as (lab, workspace):
        for part in parts:
            time_replay(lab, workspace) if part == "replay" else tune(lab, workspace, STARTS[part])


if __name__ == "__main__":
    main()
