"""The drift watch on simulated traffic: python -m benchmarks.drift [--calls 20000] [--trials 400] [--seed 1]"""

import argparse
from dataclasses import replace
from statistics import median

from tests.support.traffic import KINDS, false_alerts, play, share_caught

ORDINARY = KINDS["ordinary"]
INCIDENTS = {
    "wait doubles": ORDINARY.slowed(2),
    "failed calls, 2% to 50%": replace(ORDINARY, failures=0.5),
    "failed verdicts, 5% to 50%": replace(ORDINARY, failed_verdicts=0.5),
    "cut-ins, 3% to about 30%": replace(ORDINARY, cut_ins=0.3),
    "ignored interruptions, 10% to 80%": replace(ORDINARY, ignored=0.8),
}
BEFORE, DURING, AFTER = 60, 60, 100


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=20_000, help="steady calls of each kind")
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print(f"| Traffic | False alerts in {options.calls:,} calls | Doubled wait caught within 10 calls, after 20 |")
    for name, traffic in KINDS.items():
        caught = share_caught(traffic, traffic.slowed(2), options.trials, options.seed)
        print(f"| {name} | {false_alerts(traffic, options.calls, options.seed)} | {caught:.1%} |", flush=True)
    trials = options.trials // 20
    print(f"\n| Incident, {trials} times | Exactly one alert, closed after it | Calls to open | Calls to close |")
    for name, worse in INCIDENTS.items():
        stretches = (ORDINARY, BEFORE), (worse, DURING), (ORDINARY, AFTER)
        runs = [play(f"{options.seed} {n}", *stretches) for n in range(trials)]
        clean = [run[0] for run in runs if len(run) == 1 and run[0][0] > BEFORE and (run[0][1] or 0) > BEFORE + DURING]
        opened, closed = (median(moments) for moments in zip(*clean, strict=True))
        print(f"| {name} | {len(clean)} | {opened - BEFORE:g} | {closed - BEFORE - DURING:g} |", flush=True)


if __name__ == "__main__":
    main()
