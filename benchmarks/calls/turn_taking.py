"""How the cascade takes turns over the Twilio path: python -m benchmarks.calls.turn_taking PART

overlaps: yielding to interruptions and talking through backchannels, at default settings.
endings: the wait after a question and the cut-ins on hesitations, with and without early_end_of_turn.
speakerphone: two questions and an interruption, with the agent echoed at -6 dB and at three delays.
"""

import argparse
import statistics
from functools import partial

from benchmarks.calls.rig import describe, fresh_lab, record_calling, reviewed_call, timeline_of_calling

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


def speakerphone(lab, workspace, rounds):
    from calls.models import Call
    from calls.record.events import AgentSaid, CallerSaid
    from calls.record.records import events_of
    from calls.scenarios import conditions
    from calls.scenarios.rehearsal import rehearse
    from calls.scenarios.script import LineCondition, Script
    from reviews.lifecycle.backlog import wait_for_review
    from tests.support.lockstep import say, step
    from tests.support.twilio_side import connect_account, dial_in
    from voicelab.inference.servers import endpoints_for

    connect_account(workspace)
    steps = (
        say("What time do you open on Saturday?"),
        say("What is included in a full service?"),
        step("cut_in", "I only want to know how much a puncture repair costs.", 1000),
    )
    script = Script(name="speakerphone", steps=steps, condition=LineCondition(echo_db=-6, phone_band=True))
    for delay_s in (0.05, 0.2, 0.4) * rounds:
        conditions.ECHO_DELAY_S = delay_s
        utterances = partial(rehearse, endpoints_for(workspace.pk))
        record_calling(dial_in(lab.url), script, utterances, lab.home.parent / "call.wav")
        call = Call.objects.latest("created_at")
        report, events = wait_for_review(call), events_of(call)
        print(f"{delay_s} s late: scored {report.score}, with {[finding.code.value for finding in report.findings]}")
        print("  stopped in", [event.text for event in events if isinstance(event, AgentSaid) and event.cut_off])
        print("  heard", [event.text for event in events if isinstance(event, CallerSaid)], flush=True)


def main():
    parts = {"overlaps": overlaps, "endings": endings, "speakerphone": speakerphone}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--rounds", type=int, default=4, help="calls of each scenario")
    options = parser.parse_args()
    with fresh_lab() as (lab, workspace):
        parts[options.part](lab, workspace, options.rounds)


if __name__ == "__main__":
    main()
