import pytest

from calls.record.events import CallerSaid, LanguageChanged
from calls.record.snapshot import Snapshot
from reviews.analysis.assess import assess
from reviews.timeline import Speech, Timeline
from tests.support.conversation import Conversation, codes, lab_snapshot, move, only
from voicelab.workspaces.targets import Targets

HOURS = "We are open from nine to five on weekdays."
HINDI = "हम सुबह नौ बजे खुलते हैं"


@pytest.mark.parametrize(
    ("ask", "again", "expected"),
    [
        ("And parking?", HOURS, ["repetition"]),
        ("And parking?", "Well, we are open from nine to five on weekdays!", ["repetition"]),
        ("Could you say that again?", HOURS, []),
        ("And parking?", "There is parking behind the shop.", []),
    ],
)
def test_repetition(ask, again, expected):
    assert codes(Conversation().turn(answer=HOURS).turn(ask=ask, answer=again).review()) == expected


def test_sentences_with_different_numbers_are_different_facts():
    call = (
        Conversation()
        .turn(answer="The fee for that one is 20 pounds.")
        .turn(answer="The fee for that one is 35 pounds.")
    )

    assert codes(call.review()) == []


@pytest.mark.parametrize(("said", "expected"), [("Which day would suit you best?", []), (HOURS, ["repetition"])])
def test_a_question_that_met_with_silence_may_be_put_again(said, expected):
    report = assess(Timeline(14, voice=(Speech(1, 3, said), Speech(10, 12, said))))

    assert codes(report) == expected


def test_a_filler_before_a_few_lookups_is_no_repetition():
    call = Conversation().turns(5)
    for _ in range(3):
        call.turn(answer="Let me check that for you.")

    assert codes(call.review()) == []


def test_a_mixed_recording_is_reviewed_by_its_words_and_gets_no_score():
    report = assess(Timeline(20, unattributed=(Speech(1, 3, HOURS), Speech(9, 11, HOURS))))

    assert (codes(report), report.score) == (["repetition"], None)


def test_stock_phrases_come_from_the_snapshot():
    call = Conversation().turn(answer="Great question! No worries at all.")

    assert "great question" in only(call.review(), "stock_phrase").evidence
    assert "No worries" in call.review(Snapshot(targets=Targets(stock_phrases=("No worries",)))).findings[0].evidence
    assert codes(call.review(Snapshot(targets=Targets(stock_phrases=("worr",))))) == []


def test_a_reply_in_another_script_asks_to_pin_the_language():
    report = Conversation(logged=True).turn(ask="When do you open?", answer=HINDI).review(lab_snapshot())

    assert move(only(report, "wrong_script")) == ("language", "", "en")


def test_a_script_is_right_once_the_call_has_moved_to_its_language():
    call = Conversation(logged=True).turn(ask="आप कब खुलते हैं", answer=f"{HINDI} Acme")

    assert codes(call.log(LanguageChanged(at_s=5.2, language="hi")).review(lab_snapshot())) == []


def test_a_caller_transcribed_in_the_wrong_script_is_not_the_voices_fault():
    report = Conversation(logged=True).turn(ask="व्हेन डू यू ओपन", answer=HOURS).review(lab_snapshot())

    assert (codes(report), report.score, report.raw_score) == (["transcription_slip"], 100, 100)


def test_long_instructions_get_a_budget_that_brings_them_under_the_limit():
    snapshot = lab_snapshot(instructions="x" * 9000, instructions_budget_chars=12_000)

    report = Conversation().turns(2).review(snapshot.model_copy(update={"instructions_chars": 9600}))

    assert move(only(report, "long_instructions")) == ("instructions_budget_chars", 12_000, 6900)
    assert report.score == 95


def test_murmurs_and_respect_words_are_measured_but_never_scored():
    call = (
        Conversation().turn(ask="Hmm.", ask_s=0.4, answer="Yes sir, home delivery, sir.").turn(answer="Of course, sir.")
    )

    report = call.log(CallerSaid(at_s=3.0, end_s=3.4, text="Home")).review()

    assert codes(report) == ["respect_words", "murmur_answered"]
    assert all(finding.model_limited for finding in report.findings)
    assert (report.score, report.raw_score, report.summary.respect_words_per_reply) == (100, 100, 1.5)


@pytest.mark.parametrize(("pinned", "expected"), [("", []), ("en", ["wrong_script"] * 3)])
def test_the_voice_may_follow_the_callers_script_unless_the_language_is_pinned(pinned, expected):
    call = Conversation(logged=True)
    for answer in (HINDI, "जी हाँ", "दुकान के पीछे"):
        call.turn(ask="आप कब खुलते हैं", answer=answer)

    assert codes(call.review(lab_snapshot("gemini_live", language=pinned))) == expected
