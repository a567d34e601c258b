"""How the cascade takes turns over the Twilio path: python -m benchmarks.calls.turn_taking PART

overlaps: yielding to interruptions and talking through backchannels, at default settings.
endings: the effect of judging the end of a turn from its words.
"""

import argparse
import statistics

from benchmarks.calls.rig import describe, fresh_lab, reviewed_call, timeline_of_calling

YIELDED_WITHIN_S = 2.0


def overlaps(lab, workspace, rounds):
    from tests.support.twilio_side import connect_account, dial_in

    connect_account(workspace)

    def overlaps_in(scenario):
        calls = (timeline_of_calling(workspace, dial_in(lab.url), scenario) for _ in range(rounds))
        return [overlap for timeline in calls for overlap in timeline.overlaps]

    cut_ins = overlaps_in("interruptions")
    yields_s = [cut.talk_over_s for cut in cut_ins if cut.voice_stopped and cut.talk_over_s <= YIELDED_WITHIN_S]
    print(f"Yielded to {len(yields_s)} of {len(cut_ins)}, in {1000 * statistics.median(yields_s):.0f} ms at the median")
    murmurs = overlaps_in("backchannels")
    print(f"Talked through {sum(not murmur.voice_stopped for murmur in murmurs)} of {len(murmurs)} backchannels")


def endings(lab, workspace, rounds):
    for early_end_of_turn in (False, True):
        settings = {"early_end_of_turn": early_end_of_turn, "max_reply_tokens": 16}
        questions, hesitations = (
            [reviewed_call(workspace, scenario, **settings)[1] for _ in range(rounds)]
            for scenario in ("questions", "hesitant")
        )
        waits_s = [reply.wait_s for report in questions for reply in report.replies if reply.wait_s is not None]
        describe(f"early_end_of_turn={early_end_of_turn}", waits_s)
        pauses = sum(step.action == "go_on" for report in hesitations for step in report.steps)
        print(f"  cut in on {sum(report.summary.cut_ins or 0 for report in hesitations)} of {pauses} hesitations")


def main():
    parts = {"overlaps": overlaps, "endings": endings}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--rounds", type=int, default=4, help="calls of each scenario")
    options = parser.parse_args()
    with fresh_lab() as (lab, workspace):
        parts[options.part](lab, workspace, options.rounds)


if __name__ == "__main__":
    main()
