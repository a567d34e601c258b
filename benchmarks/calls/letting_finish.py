"""Cut-ins on people's own turns: python -m benchmarks.calls.letting_finish DATA

The real engine and models, under a clock that stands still while a model works. So the waits are those that the engine
chose, on any machine; `beside_pipecat --callers` measures them in real time.
"""

import argparse
import logging
from pathlib import Path

from benchmarks.calls.real_callers import figures, groups_of, in_calls, waits_s
from benchmarks.calls.rig import fresh_lab


def measured(workspace, clips, **settings):
    from calls.scenarios.conditions import at_speaking_level
    from tests.support.lockstep import lockstep_call, say

    waits = []
    for part in in_calls(clips):
        audio = [at_speaking_level(clip) for clip in part]
        tape = lockstep_call(workspace, *(say("") for _ in part), audio=audio, **settings)
        waits += waits_s(part, tape.track("caller"), tape.track("voice"))
    return figures(clips, waits)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="holds bank-calls, splice, barge-in-clips and agent-calls")
    parser.add_argument("--only", default="", help="the groups with this in their name")
    parser.add_argument("--plain", action="store_true", help="with unfinished_silence_ms at 0")
    options = parser.parse_args()
    settings = {"unfinished_silence_ms": 0} if options.plain else {}
    with fresh_lab() as (_, workspace):
        logging.disable(logging.INFO)
        for name, clips in groups_of(options.data):
            if options.only in name:
                print(f"{name:30}", measured(workspace, clips, **settings), flush=True)


if __name__ == "__main__":
    main()
