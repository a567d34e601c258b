"""Cut-ins on people's own turns: python -m benchmarks.calls.letting_finish BANK_CALLS

The real engine and models, under a clock that stands still while a model works. So the waits are those that the engine
chose, on any machine; `beside_pipecat --callers` measures them in real time.
"""

import argparse
from pathlib import Path

from benchmarks.calls.real_callers import figures, in_calls, turns_of, waits_s
from benchmarks.calls.rig import fresh_lab

# The rules were adjusted on the callers of these calls, and on no other speech.
TUNED_ON = ("0002f70f7386445b", "01cefd6f5c044a6f", "02e41649e7c441fd")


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
    parser.add_argument("bank_calls", type=Path, help="as for benchmarks.calls.real_callers")
    parser.add_argument("--plain", action="store_true", help="with unfinished_silence_ms at 0")
    options = parser.parse_args()
    callers = list(turns_of(options.bank_calls))
    groups = {
        "Callers, tuned on": [clip for call, clip in callers if call in TUNED_ON],
        "Callers, held out": [clip for call, clip in callers if call not in TUNED_ON],
        "Bank clerks, held out": [clip for _, clip in turns_of(options.bank_calls, "agent")],
    }
    settings = {"unfinished_silence_ms": 0} if options.plain else {}
    with fresh_lab() as (_, workspace):
        for name, clips in groups.items():
            print(f"{name:24}", measured(workspace, clips, **settings), flush=True)


if __name__ == "__main__":
    main()
