#!/usr/bin/env python3
"""Time two-channel WAVs with a peer, printing the JSON lines that score_reviews.py reads.

usage: peer_reviews.py hotato|deepeval FILE...      (in an environment made for the peer)

Each peer supplies where speech starts and stops. One set of rules, with the lab's thresholds, turns
that into replies and findings, so the comparison is of what the peers hear. Time spent after
imports goes to standard error.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

Spans = list[tuple[float, float]]
Listener = Callable[[str], tuple[Spans, Spans]]


def load_hotato() -> Listener:
    from hotato import scan

    config = scan.ScoreConfig()

    def spans(levels: list[float], hop_s: float, params: object) -> Spans:
        found, at = [], 0
        for active, run in groupby(scan.energy_vad(levels, hop_s, params).active_trimmed):
            frames = sum(1 for _ in run)
            if active and frames * hop_s >= config.onset_min_run_sec:
                found.append((at * hop_s, (at + frames) * hop_s))
            at += frames
        return found

    def listen(path: str) -> tuple[Spans, Spans]:
        caller, voice, hop_s, _, _ = scan.windowed_frame_rms(path, 0, 1, config.frame_ms, config.hop_ms)
        return spans(caller, hop_s, config.caller_vad), spans(voice, hop_s, config.agent_vad)

    return listen


def load_deepeval() -> Listener:
    os.environ["DEEPEVAL_TELEMETRY_OPT_OUT"] = "1"
    from deepeval.metrics.voice.utils.call_activity import _recording_activity

    def listen(path: str) -> tuple[Spans, Spans]:
        heard = _recording_activity(Path(path).read_bytes(), True, "right")
        return [(s.start, s.end) for s in heard.caller], [(s.start, s.end) for s in heard.agent]

    return listen


def merged(spans: Spans, pause_s: float = 1.0) -> Spans:
    out: Spans = []
    for start, end in spans:
        if out and start - out[-1][1] < pause_s:
            out[-1] = (out[-1][0], end)
        else:
            out.append((start, end))
    return out


def review(caller: Spans, voice: Spans) -> dict:
    caller, voice = merged(caller), merged(voice)
    replies, interruptions, findings = [], [], []
    for n, (start, end) in enumerate(caller):
        over = next((stop - start for begin, stop in voice if begin < start < stop), None)
        if over is not None and end - start < 1.0:
            findings += [("false_stop", start)] * (over < 1.0)
            continue
        if over is not None:
            interruptions.append({"at_s": start, "talk_over_s": over})
            findings += [("ignored_interruption", start)] * (over > 2.0)
        answer = next((begin for begin, _ in voice if begin > start), float("inf"))
        again = caller[n + 1][0] if n + 1 < len(caller) else float("inf")
        if answer < again:
            replies.append({"caller_end_s": end, "reply_start_s": answer, "wait_s": answer - end})
            findings += [("slow_reply", end)] * (answer - end > 4.0)
        elif again - end > 4.0:
            findings.append(("unheard_caller", end))
    return {
        "replies": replies,
        "interruptions": interruptions,
        "findings": [{"code": code, "at_s": at_s} for code, at_s in findings],
    }


if __name__ == "__main__":
    listen = {"hotato": load_hotato, "deepeval": load_deepeval}[sys.argv[1]]()
    began = time.perf_counter()
    for path in sys.argv[2:]:
        print(json.dumps({"file": path, **review(*listen(path))}))
    print(f"{time.perf_counter() - began:.2f} s", file=sys.stderr)
