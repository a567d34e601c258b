"""Whether settings took effect, and whether scripted steps tested anything."""

import pytest

from calls.record.events import AgentSaid, CallerSaid, Ended, LanguageChanged, StepPlayed
from tests.support.conversation import Conversation, codes, lab_snapshot, only


def verdict(call, key, value, **others):
    report = call.review(lab_snapshot(**{key: value}, **others))
    (proof,) = (proof for proof in report.proofs if proof.key == key)
    assert (proof.verdict == "contradicted") == any(key in f.evidence for f in report.findings if not f.scored)
    return proof.verdict


def test_stopping_long_before_the_threshold_does_not_honour_it():
    report = Conversation().interruption(0.4).review(lab_snapshot(interrupt_min_ms=2000))

    assert "interrupt_min_ms is 2000" in only(report, "setting_not_honoured").evidence


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (Conversation().interruption(0.65), "confirmed"),
        (Conversation().interruption(0.4), "confirmed"),
        (Conversation().backchannel(stops=False), "confirmed"),
        (Conversation().turn(), "not_exercised"),
    ],
)
def test_the_interruption_threshold(call, expected):
    assert verdict(call, "interrupt_min_ms", 600) == expected


@pytest.mark.parametrize(
    ("wait_s", "early", "expected"),
    [
        (2.05, False, "confirmed"),
        (1.8, False, "confirmed"),
        (0.7, False, "contradicted"),
        (0.7, True, "not_exercised"),
        (3.9, False, "not_exercised"),
    ],
)
def test_the_silence_window(wait_s, early, expected):
    assert verdict(Conversation().turns(3, wait_s), "end_silence_ms", 2000, early_end_of_turn=early) == expected


@pytest.mark.parametrize(("tokens", "expected"), [(12, "not_exercised"), (40, "confirmed"), (90, "contradicted")])
def test_the_reply_length(tokens, expected):
    call = Conversation().turn().log(AgentSaid(at_s=5.8, text="Yes.", tokens=tokens))

    assert verdict(call, "max_reply_tokens", 40) == expected


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        (CallerSaid(at_s=3, text="Hola", language="es"), "confirmed"),
        (CallerSaid(at_s=3, text="Hello", language="en"), "not_exercised"),
        (LanguageChanged(at_s=5, language="es"), "contradicted"),
    ],
)
def test_the_pinned_language(event, expected):
    assert verdict(Conversation().turn().log(event), "language", "en") == expected


@pytest.mark.parametrize(
    ("key", "quiet_s", "by", "expected"),
    [
        ("idle_hangup_s", 10, "idle_timer", "confirmed"),
        ("idle_hangup_s", 2, "idle_timer", "contradicted"),
        ("idle_hangup_s", 40, "caller", "contradicted"),
        ("idle_hangup_s", 2, "caller", "not_exercised"),
        ("max_call_s", 1.2, "length_timer", "confirmed"),
        ("max_call_s", 20, "caller", "contradicted"),
        ("max_call_s", 0, "caller", "not_exercised"),
    ],
)
def test_the_hang_up_timers(key, quiet_s, by, expected):
    call = Conversation().turn().silence(quiet_s)

    assert verdict(call.log(Ended(at_s=call.now_s, by=by)), key, 10) == expected


def test_a_control_that_the_engine_lacks_is_reported_and_not_checked():
    snapshot = lab_snapshot().model_copy(update={"unsupported": {"interrupt_min_ms": "The vendor decides."}})

    report = Conversation().interruption(0.1).review(snapshot)

    assert codes(report) == ["unsupported_control"]
    assert "interrupt_min_ms" not in [proof.key for proof in report.proofs]


def test_a_cut_in_that_fired_before_the_voice_spoke_is_never_a_pass():
    step = StepPlayed(at_s=3, step=0, action="cut_in", exercised=False, expected_words=("nine",))

    report = Conversation().turn(answer="At nine.").log(step).review()

    assert (codes(report), report.steps[0].outcome) == (["step_not_exercised"], "not_exercised")


def test_expected_words_are_sought_in_the_reply_to_their_own_step():
    call = Conversation(logged=True).turn(answer="We open at Nine.").turn(answer="It is free.")
    for index, turn in enumerate(call.caller):
        call.log(StepPlayed(at_s=turn.start_s, step=index, action="say", expected_words=("nine",)))

    report = call.review()

    assert [(step.outcome, step.missing_words) for step in report.steps] == [("passed", ()), ("failed", ("nine",))]
    assert codes(report) == ["expected_words_missing"]
