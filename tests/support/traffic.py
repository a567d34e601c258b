"""Simulated live calls, played through the drift watch's rules one at a time."""

import math
import random
from dataclasses import dataclass, replace

from reviews.alerts.drift import MOST_EARLIER, MOST_LATEST, find_drift, has_recovered, merged

CALLS_COMPARED = MOST_EARLIER + MOST_LATEST


@dataclass(frozen=True)
class Traffic:
    wait_s: float = 1.2
    # Of the logarithm: between calls, and between the replies of one call.
    call_spread: float = 0.15
    reply_spread: float = 0.3
    # The share of calls that are three times as slow throughout.
    stray_calls: float = 0.0
    cut_ins: float = 0.03
    ignored: float = 0.1
    failures: float = 0.02
    failed_verdicts: float = 0.05

    def slowed(self, factor):
        return replace(self, wait_s=self.wait_s * factor)

    def call(self, rng):
        turns, interruptions = rng.randint(2, 12), rng.choice((0, 0, 1, 1, 2, 3))
        usual_s = self.wait_s * rng.lognormvariate(0, self.call_spread) * (3 if rng.random() < self.stray_calls else 1)
        waits_s = sorted(usual_s * rng.lognormvariate(0, self.reply_spread) for _ in range(turns))
        # Some callers pause far more than others, so faults come in clusters.
        proneness = rng.expovariate(1)
        cut_ins = sum(rng.random() < self.cut_ins * proneness for _ in range(turns))
        ignored = sum(rng.random() < self.ignored for _ in range(interruptions))
        failed = rng.random() < self.failures
        faults = cut_ins + ignored + sum(wait_s > 4 for wait_s in waits_s) + 3 * failed
        return {
            "wait": (waits_s[turns // 2] + waits_s[(turns - 1) // 2]) / 2,
            "score": round(100 * math.exp(-faults / turns)),
            "cut_ins": cut_ins / turns,
            "ignored_interruptions": ignored / interruptions if interruptions else None,
            "failures": float(failed),
            "verdicts": float(rng.random() < self.failed_verdicts),
        }


KINDS = {
    "even": Traffic(call_spread=0.05, reply_spread=0.1, cut_ins=0.005, ignored=0, failures=0, failed_verdicts=0),
    "ordinary": Traffic(),
    "with stray slow calls": Traffic(stray_calls=0.03),
    "faulty": Traffic(wait_s=2.5, cut_ins=0.15, ignored=0.4, failures=0.1, failed_verdicts=0.3),
    "erratic": Traffic(call_spread=0.3, reply_spread=0.5),
}


def incidents_in(calls):
    """For each, the numbers of the calls at which it opened and closed (None if it never did), counted from 1."""
    kept, incidents, onset, shifts, settled = [], [], 0, [], 0
    for number, call in enumerate(calls, start=1):
        kept.append(call)
        window = kept[-CALLS_COMPARED:]
        skipped = len(kept) - len(window)
        if shifts and has_recovered(shifts, kept[max(onset, skipped) :]):
            del kept[onset:]
            incidents[-1][1], shifts, settled = number, [], onset
        elif drift := find_drift(window, not_before=0 if shifts else settled - skipped):
            if not shifts:
                incidents.append([number, None])
                onset = skipped + drift.onset
            shifts = merged(shifts, drift.shifts)
    return incidents


def play(seed, *stretches):
    """Each stretch is a `Traffic` and a number of calls."""
    rng = random.Random(seed)
    return incidents_in(traffic.call(rng) for traffic, count in stretches for _ in range(count))


def false_alerts(traffic, calls, seed, calls_an_agent=250):
    """Many young agents, since a short history is the likeliest to mislead."""
    return sum(len(play(f"{seed} {n}", (traffic, calls_an_agent))) for n in range(calls // calls_an_agent))


def share_caught(traffic, worse, trials, seed, earlier=20, within=10):
    runs = (play(f"{seed} {n}", (traffic, earlier), (worse, within)) for n in range(trials))
    return sum(any(opened > earlier for opened, _ in incidents) for incidents in runs) / trials
