#!/usr/bin/env python3
"""Score reviews of real calls (one JSON object a line, on standard input) against their labelled waits.

usage: voicelab review --json DIR/*.mp3 | score_agent_calls.py DIR/waits.csv

The labels cover only the clear waits, so extra replies cost nothing. A wait is right when its start and its length
are both within 150 ms of the label. Prints one JSON object.
"""

import csv
import json
import sys
from pathlib import Path

TOLERANCE_S, SLOW_S = 0.15, 4.0

reviews = {Path(r["file"]).stem: r for r in map(json.loads, filter(str.strip, sys.stdin))}
labels = list(csv.DictReader(Path(sys.argv[1]).read_text().splitlines()))
right = slow = slow_found = 0
for label in labels:
    end_s, start_s = float(label["caller_end_s"]), float(label["reply_start_s"])
    timed = [r for r in reviews.get(label["call"], {}).get("replies", []) if r.get("wait_s") is not None]
    right += any(
        max(abs(r["reply_start_s"] - start_s), abs(r["wait_s"] - (start_s - end_s))) <= TOLERANCE_S for r in timed
    )
    if start_s - end_s > SLOW_S + TOLERANCE_S:
        slow += 1
        slow_found += any(abs(r["caller_end_s"] - end_s) < 1 and r["wait_s"] > SLOW_S for r in timed)
print(
    json.dumps(
        {"waits": len(labels), "waits_right": round(right / len(labels), 3), "slow": slow, "slow_found": slow_found}
    )
)
