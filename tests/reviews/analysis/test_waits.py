import random

import pytest

from calls.record.events import ClockLagged, StepPlayed, ToolCalled
from reviews.analysis.assess import assess
from reviews.timeline import Reply, Speech, Timeline
from tests.support.conversation import Conversation, codes, lab_snapshot, move, only


def test_a_sound_call_has_no_findings():
    report = Conversation(logged=True).turns(5).review(lab_snapshot())

    assert (report.score, report.raw_score, report.findings) == (100, 100, ())
    assert report.summary.median_wait_s == 0.8


def test_a_long_silence_window_is_blamed_though_it_hides_a_slow_model():
    call = Conversation().turns(5, 2.55, stages_ms={"end_silence": 2500, "playback": 40}, model_first_token_ms=1900)

    finding = only(call.review(lab_snapshot(end_silence_ms=2500)), "median_over_target")

    assert not finding.model_limited
    assert finding.change.model_dump(include={"key", "present", "to"}) == {
        "key": "end_silence_ms",
        "from": 2500,
        "to": 500,
    }


def test_a_wait_that_is_mostly_the_first_token_lowers_only_the_raw_score():
    report = Conversation().turns(3, 5.0, stages_ms={"end_silence": 500, "first_token": 3000}).review(lab_snapshot())

    assert codes(report) == ["median_over_target", "slow_reply", "slow_reply", "slow_reply"]
    assert all(finding.model_limited and finding.change is None for finding in report.findings)
    assert report.score == 100
    assert report.raw_score < 30
    assert report.summary.model_limited == 4


@pytest.mark.parametrize(
    ("stage", "settings", "key"),
    [
        ("retrieval", {}, "turn_facts"),
        ("transcription", {"early_start": False}, "early_start"),
        ("speech", {"clause_chunking": False}, "clause_chunking"),
        ("speech", {}, "instructions"),
    ],
)
def test_a_slow_reply_is_blamed_on_its_longest_stage(stage, settings, key):
    call = Conversation().turns(2).turn(4.5, stages_ms={"end_silence": 500, "first_token": 900, stage: 3000})

    assert only(call.review(lab_snapshot(**settings)), "slow_reply").change.key == key


def test_a_change_is_never_one_that_the_engine_lacks():
    call = Conversation().turns(2).turn(4.5, stages_ms={"retrieval": 4000})

    assert only(call.review(lab_snapshot("gemini_live")), "slow_reply").change is None


def test_cold_tool_and_filler_turns_stay_out_of_the_median():
    call = Conversation().turn(3.0, cold=True).turn(0.4, answer="One moment, please.").turns(2, 1.0).turn(3.5)
    call.log(ToolCalled(at_s=call.caller[-1].end_s + 1, name="look_up"))

    summary = call.review().summary

    assert summary.median_wait_s == 1.0
    assert summary.medians_apart_s == {"cold": 3.0, "filler": 0.4, "tool": 3.5}


def test_cutting_in_asks_for_a_window_that_outlasts_the_pause():
    report = Conversation().cut_in(0.7).cut_in(0.9).review(lab_snapshot(end_silence_ms=200))

    assert [move(finding) for finding in report.findings] == [("end_silence_ms", 200, 1100)] * 2


def test_a_slow_reply_does_not_undo_the_cure_for_cutting_in():
    report = Conversation().cut_in(0.9).turns(2).turn(5.0).review()

    assert [change.to for change in report.changes if change.key == "end_silence_ms"] == [1100]
    assert only(report, "slow_reply").change is None


def test_a_caller_who_has_to_speak_again_was_unheard():
    call = Conversation().turn().unanswered(5).turn()

    report = call.review(lab_snapshot())

    assert codes(report) == ["unheard_caller"]
    assert report.findings[0].at_s == pytest.approx(call.caller[1].end_s)
    assert report.findings[0].change is None
    assert "no setting of it can help" in report.findings[0].advice


@pytest.mark.parametrize(
    ("snapshot", "taken_down", "key"),
    [
        (lab_snapshot(noise_cancellation=True), False, "noise_cancellation"),
        (lab_snapshot(), True, "instructions"),
        (lab_snapshot("openai_realtime"), False, "interrupt_sensitivity"),
        (lab_snapshot("openai_realtime"), True, "instructions"),
        (lab_snapshot("gemini_live"), False, None),
        (lab_snapshot("gemini_live", interrupt_sensitivity=0.1), False, "interrupt_sensitivity"),
    ],
)
def test_an_unheard_caller_is_offered_only_what_can_help(snapshot, taken_down, key):
    report = Conversation(logged=taken_down).turn().unanswered(5, "When do you open?").review(snapshot)

    change = only(report, "unheard_caller").change
    assert (change and change.key) == key


@pytest.mark.parametrize(("other_wait_s", "key"), [(5.2, "end_silence_ms"), (0.8, None)])
def test_a_long_window_explains_an_unheard_caller_unless_a_quick_reply_belies_it(other_wait_s, key):
    report = Conversation().turn(other_wait_s).unanswered(5).review(lab_snapshot(end_silence_ms=5000))

    change = only(report, "unheard_caller").change
    assert (change and change.key) == key


@pytest.mark.parametrize(("cold", "warm"), [(5, 0), (3, 2), (1, 1)])
def test_cold_turns_count_unless_they_are_a_minority(cold, warm):
    report = Conversation().turns(cold, 3.8, cold=True).turns(warm, 3.8).review(lab_snapshot())

    assert (codes(report), report.score, report.summary.median_wait_s) == (["median_over_target"], 81, 3.8)
    assert report.summary.medians_apart_s == {}


@pytest.mark.parametrize(
    "words",
    [
        "Okay, bye!",
        "No, that's all. Thanks.",
        "Thank you very much.",
        "Great, see you on Monday.",
        "Thanks, Sarah.",
        "I'll bring it in then. Bye for now.",
        "No, that's it, thanks for your help.",
        "Thanks, you too.",
    ],
)
def test_a_farewell_needs_no_reply(words):
    assert codes(Conversation().turn().unanswered(10, words).review()) == []


@pytest.mark.parametrize(
    "words",
    [
        "Thanks, what time?",
        "I'd like to come and see you on Monday.",
        "Yes, that's it, the blue one.",
        "Thanks, and my refund.",
        "Please take care of my refund.",
        "I have a good reason.",
        "I need a refund, thanks.",
        "Thanks, Monday.",
        "Bye. Oh wait, my refund.",
    ],
)
def test_a_request_that_borrows_a_farewells_words_needs_a_reply(words):
    report = Conversation().turn().unanswered(6, words).review()

    assert codes(report) == ["unheard_caller"]
    assert report.score < 80


def test_dead_air_is_counted_once():
    report = Conversation().turns(3).silence(10).turn(9.0).unanswered(12).turn().review()

    assert sorted(codes(report)) == ["long_gap", "slow_reply", "unheard_caller"]


@pytest.mark.parametrize("stall_after_s", [3, -0.5])
def test_a_turn_timed_on_a_starved_machine_is_not_blamed_on_the_voice(stall_after_s):
    call = Conversation().turns(2).turn(5.0)
    call.log(ClockLagged(at_s=call.caller[-1].end_s + stall_after_s, lag_ms=2500))

    report = call.review(lab_snapshot())

    assert codes(report) == ["machine_starved"]
    assert [reply.unreliable for reply in report.replies] == [False, False, True]
    assert (report.score, report.raw_score, report.summary.p95_wait_s) == (100, 100, 0.8)


@pytest.mark.parametrize(("stall_after_s", "lag_ms"), [(3, 120), (-0.9, 1000)])
def test_a_lag_that_barely_touches_a_wait_excuses_nothing(stall_after_s, lag_ms):
    call = Conversation().turns(2).turn(5.0)

    call.log(ClockLagged(at_s=call.caller[-1].end_s + stall_after_s, lag_ms=lag_ms))

    assert codes(call.review()) == ["slow_reply"]


def test_speaking_up_after_a_fair_wait_or_on_a_scripts_cue_is_not_being_cut_off():
    call = Conversation().cut_in(5.0).cut_in(1.4)
    call.log(StepPlayed(at_s=call.cut_ins[1].caller_resumed_s - 0.02, step=1, action="cut_in"))

    assert codes(call.review(lab_snapshot())) == []


@pytest.mark.parametrize(("window_ms", "expected"), [(2500, ["median_over_target"]), (2000, [])])
def test_a_window_as_long_as_the_target_misses_it_whichever_way_the_measurement_errs(window_ms, expected):
    assert codes(Conversation().turns(3, 2.48).review(lab_snapshot(end_silence_ms=window_ms))) == expected


def waiting(waits_s, stage=None):
    call = Conversation()
    for wait_s in waits_s:
        call.turn(wait_s, **({"stages_ms": {"speech": 300, stage: 1000 * wait_s - 300}} if stage else {}))
    return call.review()


@pytest.mark.parametrize(
    ("waits_s", "grow"),
    [
        ((1, 2, 3, 4, 5), True),
        ((1.1, 0.9, 1.6, 1.4, 2.3, 2.1, 3.2, 3.0, 3.9), True),
        ((1, 9, 1.5, 2, 3, 4, 5, 6), True),
        ((1, 2, 4, 8), False),
        ((0.8, 0.85, 0.9, 0.95, 1, 9), False),
        ((0.8, 0.9, 1, 1.1, 1.2, 1.3, 1.4), False),
        ((6, 5, 4, 3, 2, 1), False),
        ((2, 2, 2, 2, 2, 2), False),
    ],
)
def test_waits_grow_only_if_they_rise_steadily_and_by_much(waits_s, grow):
    assert ("waits_grow" in codes(waiting(waits_s))) == grow


def test_jitter_and_one_slow_turn_are_almost_never_taken_for_growth():
    rng, grown = random.Random(1), 0
    for _ in range(300):
        waits_s = [rng.uniform(1.3, 3.5) for _ in range(rng.randint(5, 14))]
        waits_s[rng.randrange(len(waits_s))] = 8
        grown += "waits_grow" in codes(waiting(waits_s))

    assert grown <= 3


@pytest.mark.parametrize(("stage", "named"), [("first_token", "first token"), ("end_silence", "end-of-speech")])
def test_growth_is_traced_to_its_stage(stage, named):
    finding = only(waiting((1, 2, 3, 4, 5), stage), "waits_grow")

    assert named in finding.evidence
    assert ("not the cause" in finding.advice) == (stage != "end_silence")


@pytest.mark.parametrize(
    ("answer", "silence_s", "advice", "key"),
    [
        ("Which day suits you?", 9, None, None),
        ("Please provide your date of birth.", 9, None, None),
        ("Which day suits you?", 18, "check on a caller", None),
        ("I sure can. Give me one moment.", 9, "slow or hung tool", None),
        ("We are closed on Sundays.", 9, "", "instructions"),
        (None, 9, "whose turn it was", None),
    ],
)
def test_dead_air_is_judged_by_what_the_voice_said_last(answer, silence_s, advice, key):
    report = Conversation(logged=True).turn(answer=answer).silence(silence_s).turn().review(lab_snapshot())

    assert codes(report) == ([] if advice is None else ["long_gap"])
    assert all(advice in gap.advice and (gap.change and gap.change.key) == key for gap in report.findings)


@pytest.mark.parametrize("heard", [None, "And your date of birth."])
@pytest.mark.parametrize(("silence_s", "scored"), [(9, False), (18, True)])
def test_without_the_agents_own_text_a_silence_that_may_be_the_callers_costs_nothing(heard, silence_s, scored):
    assert only(Conversation().turn(answer=heard).silence(silence_s).turn().review(), "long_gap").scored == scored


def test_the_greeting_that_follows_a_recorded_notice_is_no_quick_reply():
    caller, voice = (Speech(0.5, 5.4), Speech(12, 14)), (Speech(0, 5.2), Speech(5.7, 10), Speech(17, 19))

    report = assess(Timeline(20, caller, voice, (Reply(caller[0], voice[1]), Reply(caller[1], voice[2]))))

    assert [reply.kind for reply in report.replies] == ["greeting", "reply"]
    assert "cannot explain" not in only(report, "median_over_target").evidence


@pytest.mark.parametrize(("caller_at_s", "expected"), [(15, []), (25, ["long_gap"])])
def test_a_greeting_hands_over_the_turn_without_a_question(caller_at_s, expected):
    greeting, goodbye = Speech(1, 5, "Thanks for calling the clinic."), Speech(caller_at_s, caller_at_s + 1, "Goodbye.")

    assert codes(assess(Timeline(caller_at_s + 2, caller=(goodbye,), voice=(greeting,), is_recorded=True))) == expected
