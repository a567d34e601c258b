"""The cascade with callers who hesitate, answer early and use speakerphones."""

import pytest

from calls.record.events import AgentSaid, CallerSaid, PauseHeld, ReplyKind, ReplyTimed, TalkedOver, WordsDiscarded
from calls.scenarios import conditions
from calls.scenarios.script import LineCondition
from tests.support.lockstep import LONG_GREETING, hears, lockstep_call, say, step

pytestmark = pytest.mark.usefixtures("model_server", "transactional_db")

STATEMENT = "Welcome to the bike shop in the middle of town."
WHICH_DAY = "Which day? We are open all week from nine until five."
# Brief enough never to interrupt by its length. The tests say what it is heard as.
A_WORD = step("cut_in", "No.", 900)


def replies(tape):
    return [event for event in tape.of(ReplyTimed) if event.kind == ReplyKind.REPLY]


def asked(tape):
    """What the model was given for each reply that was played."""
    played = {reply.request_id for reply in replies(tape)}
    turns = zip(tape.assistant.asked, tape.assistant.turns, strict=True)
    return [request["text"] for request, turn in turns if str(turn.request_id) in played]


@pytest.mark.parametrize(
    ("settings", "window_ms"),
    [
        ({}, 1800),
        # The words then come only after the window has closed.
        ({"early_start": False}, 1800),
        ({"unfinished_silence_ms": 0}, 500),
        ({"end_silence_ms": 2400}, 2400),
    ],
)
def test_a_number_is_waited_for_and_the_window_is_only_ever_lengthened(workspace, settings, window_ms):
    steps = say("Five."), step("go_on", "Nine.", 1400)

    tape = lockstep_call(
        workspace, *steps, greeting="Your phone number?", prepare=hears("Five."), max_reply_tokens=8, **settings
    )

    assert replies(tape)[0].stages_ms["end_silence"] == pytest.approx(window_ms, abs=40)
    assert (replies(tape)[0].at_s > tape.sounds_s("caller", 1)[-1][1]) == (window_ms > 1400)
    assert {held.reason for held in tape.of(PauseHeld)} == ({"dictating"} if window_ms > 500 else set())


def test_a_caller_who_goes_on_as_the_reply_starts_stops_it_and_has_one_turn(workspace):
    steps = say("Do you rent bikes?"), step("go_on", "And how much is a helmet?", 800)

    tape = lockstep_call(workspace, *steps, greeting="Hello.", unfinished_silence_ms=0)

    [overlap] = tape.of(TalkedOver)
    first, second = (said.text for said in tape.of(CallerSaid))
    assert overlap.talk_over_s < 0.25
    assert asked(tape) == [first, f"{first} {second}"]
    assert tape.assistant.asked[-1]["history"] == [{"role": "assistant", "content": "Hello."}]


@pytest.mark.parametrize(
    ("heard", "settings", "stops"),
    [
        ("Stop!", {}, True),
        ("Emergency.", {}, True),
        ("Stop!", {"early_start": False}, True),
        ("Stop!", {"interrupt_min_ms": 1000}, False),
        ("Stop!", {"interrupt_min_words": 2}, False),
        ("Stop!", {"interruptions_enabled": False}, False),
        ("Tuesday.", {}, False),
        ("我想换一个时间", {}, False),
    ],
)
def test_a_short_word_over_the_agent_is_answered_and_an_objection_stops_it(workspace, heard, settings, stops):
    tape = lockstep_call(workspace, A_WORD, greeting=STATEMENT, prepare=hears(heard), max_reply_tokens=8, **settings)

    greeting, said = tape.of(AgentSaid)[0], tape.of(CallerSaid)[0]
    assert greeting.cut_off is stops
    assert (greeting.end_s < said.end_s + 0.2) is stops
    assert (asked(tape), tape.of(WordsDiscarded)) == ([heard], [])


def test_a_lone_word_in_the_phone_band_is_heard(workspace):
    condition = LineCondition(phone_band=True)

    tape = lockstep_call(workspace, step("cut_in", "Wait!", 1000), greeting=STATEMENT, condition=condition)

    assert tape.of(AgentSaid)[0].cut_off


@pytest.mark.parametrize(("heard", "stops"), [("Tuesday.", True), ("Yes.", False)])
def test_an_answer_over_the_sentence_after_a_question_is_answered(workspace, heard, stops):
    tape = lockstep_call(workspace, step("cut_in", "No.", 1200), greeting=WHICH_DAY, prepare=hears(heard))

    assert (asked(tape), tape.of(AgentSaid)[0].cut_off) == ([heard], stops)


def test_an_agreement_that_stops_the_agent_reaches_the_model_as_it_was_said(workspace):
    tape = lockstep_call(
        workspace, A_WORD, greeting=STATEMENT, interrupt_min_ms=50, prepare=hears("Yes, that's right.")
    )

    assert asked(tape) == ["Yes, that's right."]


@pytest.mark.parametrize(("heard", "reason"), [("Okay.", "backchannel"), ("", "no_words")])
def test_what_is_not_answered_is_on_the_record(workspace, heard, reason):
    tape = lockstep_call(workspace, step("backchannel", "No.", 900), greeting=STATEMENT, prepare=hears(heard))

    assert [(said.text, said.cut_off) for said in tape.of(AgentSaid)] == [(STATEMENT, False)]
    assert [(discard.text, discard.reason) for discard in tape.of(WordsDiscarded)] == [(heard, reason)]


@pytest.mark.parametrize(("delay_s", "phone_band", "greeting"), [(0.04, False, STATEMENT), (0.4, True, "")])
def test_on_a_speakerphone_the_agent_neither_stops_for_itself_nor_answers_itself(
    workspace, monkeypatch, delay_s, phone_band, greeting
):
    monkeypatch.setattr(conditions, "ECHO_DELAY_S", delay_s)
    condition = LineCondition(echo_db=-6, phone_band=phone_band)

    tape = lockstep_call(workspace, say("What time do you open on Saturday?"), condition=condition, greeting=greeting)

    assert [said.cut_off for said in tape.of(AgentSaid)] == [False] * (1 + bool(greeting))
    assert len(tape.of(CallerSaid)) == len(replies(tape)) == 1


def test_on_a_speakerphone_the_agent_still_yields_to_the_caller(workspace):
    cut_in = step("cut_in", "I only want to know what time the shop opens on Saturday.", 2000)

    tape = lockstep_call(workspace, cut_in, condition=LineCondition(echo_db=-6), greeting=LONG_GREETING)

    assert 2.3 < tape.of(AgentSaid)[0].end_s < 3.6
    assert "saturday" in asked(tape)[-1].lower()
