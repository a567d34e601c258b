"""Faults that operators report, each as a recording or an export given to the review command."""

import io
import json

import pytest
from django.core.management import call_command

from reviews.report import Report
from tests.reviews.exported import alternating, as_livekit, as_vapi, exchanges, saved
from tests.support.conversation import codes, move, only

NO_PUNCTUATION = "startSpeakingPlan.transcriptionEndpointingPlan.onNoPunctuationSeconds"
HINDI = ("ज़रूर, बताइए मैं क्या मदद करूँ?", "मुझे किताब की तारीख बढ़ानी है।", "ठीक है, दो हफ्ते बढ़ा दी गई है।")


@pytest.fixture
def review(tmp_path):
    def review(recording=None, export=None, options=("--timing-only",)):
        output = io.StringIO()
        path = saved(tmp_path, recording, export)
        call_command("review", "--json", "--caller-channel", "left", *options, path, stdout=output)
        return Report.model_validate({k: v for k, v in json.loads(output.getvalue()).items() if k != "file"})

    return review


def test_waits_that_grow_are_named_and_the_window_is_not_blamed(review):
    recording, _ = exchanges([1, 1.4, 2.2, 3.5, 6, 10])

    report = review(recording, options=("--timing-only", "--platform", "vapi"))

    finding = only(report, "waits_grow")
    assert "1.0 s at first and 10.0 s at the end" in finding.evidence
    assert "not the cause" in finding.advice
    assert (report.summary.slow_replies, report.changes) == (2, [])


@pytest.mark.parametrize("options", [(), ("--timing-only",)])
def test_the_same_filler_on_every_turn_hides_no_wait_and_is_itself_a_fault(review, options):
    recording, _ = exchanges([3.4] * 3, filler="Let me take a look.")

    report = review(recording, options=options)

    assert codes(report) == ["median_over_target", "repetition"]
    assert report.summary.median_wait_s == pytest.approx(3.4, abs=0.1)
    assert "repeats: the agent said it 3 times" in only(report, "repetition").evidence


def waiting_in_vapi(endpointing_ms=1500, **fields):
    recording, lines = exchanges([2.8] * 3)
    latency = {"turnLatency": 2750, "endpointingLatency": endpointing_ms, "modelLatency": 530, "voiceLatency": 400}
    return recording, as_vapi(lines, [latency] * 3, **fields)


def starting(**plan):
    return {"startSpeakingPlan": plan}


def unpunctuated(seconds):
    return starting(transcriptionEndpointingPlan={"onNoPunctuationSeconds": seconds})


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"assistant": starting(waitSeconds=0.4)}, (NO_PUNCTUATION, 1.5, 0.8)),
        ({"assistant": unpunctuated(3), "assistantOverrides": unpunctuated(1.4)}, (NO_PUNCTUATION, 1.4, 0.8)),
        ({"assistant": unpunctuated("soon")}, (NO_PUNCTUATION, None, 0.8)),
        ({"assistant": unpunctuated(0.8)}, None),
        ({"assistant": starting(smartEndpointingPlan={"provider": "livekit"})}, None),
        ({"assistant": starting(waitSeconds=2.7)}, ("startSpeakingPlan.waitSeconds", 2.7, 0.4)),
    ],
)
def test_vapis_endpointing_is_traced_to_the_setting_in_force(review, fields, expected):
    _, export = waiting_in_vapi(**fields)

    finding = only(review(export=export), "median_over_target")

    assert (finding.change and move(finding)) == expected
    assert finding.change or "Look at" in finding.advice


def test_a_default_that_the_export_left_out_is_said_to_be_assumed(review):
    report = review(*waiting_in_vapi())

    assert [(change.key, change.present) for change in report.changes] == [(NO_PUNCTUATION, 1.5)]
    assert "taken to be the default" in report.changes[0].side_effect
    assert report.proofs == ()


def test_turns_that_run_to_livekits_maximum_delay_ask_for_a_lower_maximum(review):
    recording, lines = exchanges([1.1, 4.6, 1.1, 4.6])

    report = review(recording, as_livekit(lines, [0.5, 4, 0.5, 4], min_endpointing_delay=0.5, max_endpointing_delay=4))

    assert [move(finding) for finding in report.findings] == [("turn_handling.endpointing.max_delay", 4, 1.5)] * 3


def test_one_track_that_jumps_early_has_its_timings_withheld(review):
    recording, lines = exchanges([5] * 4, voice_early_s=3)

    report = review(recording, as_livekit(lines))

    assert "the agent's track lacks 3.0 s" in only(report, "clocks_disagree").evidence
    assert [reply.wait_s for reply in report.replies] == [pytest.approx(5, abs=0.1), None, None, None]


@pytest.mark.parametrize(
    "text", ["Certainly, for how many guests?", "Your table is booked", "Seven is free. Whose name?"]
)
def test_a_reply_whose_text_is_doubled_is_a_repetition_that_no_prompt_cures(review, text):
    report = review(export=as_livekit(alternating("Hello.", "Sorry, again please.", text * 2)))

    assert (codes(report), report.changes) == (["repetition"], [])


def test_sentences_joined_without_a_space_are_still_sentences(review):
    text = "Right.Your table is booked for tonight.Your table is booked for tonight.Goodbye."

    assert "twice in one reply" in only(review(export=as_livekit(alternating(text))), "repetition").evidence


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (("Could we continue in Hindi please?", *HINDI, "बहुत धन्यवाद।", "फिर मिलेंगे।"), []),
        (("I need a book.", "Which one?", "It is a novel.", "I see.", "Hindi please.", HINDI[0]), []),
        ((HINDI[1], HINDI[0], HINDI[1], HINDI[2]), []),
        (("I need a book.", "Which one?", "It is a novel.", HINDI[0], "Pardon?", "Sorry."), ["wrong_script"]),
        (("In Russian please.", HINDI[0], "Pardon?", "Sorry."), ["wrong_script"]),
    ],
)
def test_a_language_that_the_caller_asked_for_is_no_fault(review, texts, expected):
    assert codes(review(export=as_vapi(alternating("Good morning, this is the library.", *texts)))) == expected


@pytest.mark.parametrize(
    ("first", "caller", "second", "expected"),
    [
        ("four one seven three", "No, it ends in two.", "four one seven two", []),
        ("Ann Smith", "No, Smythe.", "Ann Smythe", []),
        ("cuatro uno siete tres", "No, termina en dos.", "cuatro uno siete dos", []),
        ("four one seven three", "No, it ends in two.", "four one seven three", ["repetition"]),
    ],
)
def test_a_correction_read_back_is_no_repetition(review, first, caller, second, expected):
    lines = alternating(f"I have it down here as {first}.", caller, f"I have it down here as {second}.")

    assert codes(review(export=as_vapi(lines))) == expected
