"""The cascade's wait on real test calls, as their reviews measure it: python -m benchmarks.calls.reply_wait"""

import argparse
from collections import defaultdict
from itertools import pairwise

import soundfile

from benchmarks.calls.rig import SILENCE_MS, describe, fresh_lab, instructions_of, reviewed_call

USUAL, IN_SEQUENCE = "7,500 characters", "7,500, no early start or clause chunking"
SHORT, LONG = "1,000 characters", "9,600 characters"


def longest_gap_s(call):
    from calls.record.events import AgentSaid
    from calls.record.records import events_of
    from tests.support.lockstep import sounds_s

    sounds = sounds_s(soundfile.read(call.recording.open())[0][:, 1], 0.02)
    replies = [event for event in events_of(call) if isinstance(event, AgentSaid)]
    gaps = [(end, start) for (_, end), (start, _) in pairwise(sounds)]
    return max(stop - start for start, stop in gaps for said in replies if said.at_s < start and stop < said.end_s)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=2, help="calls of five replies for each set-up, interleaved")
    parser.add_argument("--reply-tokens", type=int, default=24, help="keeps the calls short")
    options = parser.parse_args()
    with fresh_lab() as (_, workspace):
        usual = instructions_of(workspace, 7500)
        set_ups = {
            SHORT: instructions_of(workspace, 1000),
            USUAL: usual,
            IN_SEQUENCE: {**usual, "early_start": False, "clause_chunking": False},
            LONG: instructions_of(workspace, 9600),
        }
        waits_s, gaps_s, unexplained_ms = defaultdict(list), [], []
        for _ in range(options.rounds):
            for name, settings in set_ups.items():
                call, report = reviewed_call(
                    workspace, "questions", end_silence_ms=SILENCE_MS, max_reply_tokens=options.reply_tokens, **settings
                )
                replies = [reply for reply in report.replies if reply.wait_s is not None]
                waits_s[name] += [reply.wait_s for reply in replies]
                unexplained_ms += [abs(reply.unexplained_ms or 0) for reply in replies]
                gaps_s += [longest_gap_s(call)] * (name != IN_SEQUENCE)
    medians_ms = {name: describe(name, waits) for name, waits in waits_s.items()}
    share = (medians_ms[USUAL] - SILENCE_MS) / (medians_ms[IN_SEQUENCE] - SILENCE_MS)
    print(f"Time beyond the window, against the same engine in sequence: {share:.2f}")
    print(f"Wait at 9,600 characters, against 1,000: {medians_ms[LONG] / medians_ms[SHORT] - 1:+.1%}")
    print(f"Longest gap inside a reply: {1000 * max(gaps_s):.0f} ms")
    print(f"Largest difference between a wait's stages and its recording: {max(unexplained_ms):.0f} ms")


if __name__ == "__main__":
    main()
