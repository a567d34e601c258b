import pytest

from calls.record.events import AgentSaid, CallerSaid, WordsDiscarded
from reviews.analysis.assess import assess
from reviews.listening import arrange
from reviews.listening.heard import Heard
from reviews.report import Code
from reviews.timeline import FaultKind, OverlapKind, RecordingFault, Speech, Timeline
from tests.support.conversation import Conversation, codes, only

ECHO = (RecordingFault(FaultKind.ECHO, "The agent returns on the caller's track."),)


def call_with(lengths_s, pause_s, *, breaks_off=False, faults=ECHO, events=()):
    """A question, and then the agent alone, in parts of these lengths."""
    spans, at_s = [], 6.0
    for length_s in lengths_s:
        spans.append((at_s, at_s + length_s))
        at_s += length_s + pause_s
    cuts_s = [end_s for _, end_s in spans[:-1]] if breaks_off else []
    heard = Heard(
        duration_s=at_s, caller_spans=[(3, 5.5)], voice_spans=[(0, 2), *spans], voice_cuts_s=cuts_s, faults=faults
    )
    return assess(arrange(heard), None, events)


@pytest.mark.parametrize(
    ("lengths_s", "pause_s", "breaks_off"), [([1.2, 0.8, 3], 0.7, True), ([3] * 12, 0.7, False), ([3] * 4, 1.6, False)]
)
def test_an_agent_that_keeps_starting_afresh_on_an_echoing_line_answers_its_echo(lengths_s, pause_s, breaks_off):
    report = call_with(lengths_s, pause_s, breaks_off=breaks_off)

    assert only(report, Code.ANSWERS_OWN_ECHO).at_s == pytest.approx(6 + lengths_s[0] + pause_s, abs=4)
    assert report.score < 50
    assert Code.ANSWERS_OWN_ECHO not in codes(call_with(lengths_s, pause_s, breaks_off=breaks_off, faults=()))


def test_an_answer_of_several_sentences_on_an_echoing_line_is_no_fault():
    assert call_with([3] * 5, 0.7).score == 100


def test_words_logged_for_the_caller_where_only_the_echo_sounded_prove_it_at_once():
    events = [CallerSaid(at_s=6.2, end_s=9.2, text="Below, Alton?"), AgentSaid(at_s=9.7, text="Hello, Alton.")]

    assert "Below, Alton?" in only(call_with([3, 3], 0.7, events=events), Code.ANSWERS_OWN_ECHO).evidence


@pytest.mark.parametrize(("caller_s", "is_echo"), [(0.3, True), (2.5, False)])
def test_without_a_recording_an_echo_is_told_from_a_read_back_by_when_it_begins(caller_s, is_echo):
    events = [
        AgentSaid(at_s=0, end_s=2, text="Tuesday at ten, then."),
        CallerSaid(at_s=caller_s, end_s=caller_s + 2, text="Tuesday at ten."),
        AgentSaid(at_s=caller_s + 3, text="That is right."),
    ]

    assert (Code.ANSWERS_OWN_ECHO in codes(assess(Timeline(9), None, events))) is is_echo


@pytest.mark.parametrize(
    ("heard", "logged", "scored"),
    [("Tuesday.", "Tuesday.", [True]), ("Tuesday.", "", [False]), ("Okay.", "Okay.", []), (None, "", [])],
)
def test_a_discard_is_a_fault_if_the_caller_said_something(heard, logged, scored):
    call = Conversation().backchannel(heard, stops=False)
    sound = call.overlaps[0].caller

    report = call.log(WordsDiscarded(at_s=sound.start_s, end_s=sound.end_s, text=logged)).review()

    assert [finding.scored for finding in report.findings if finding.code == Code.DROPPED_WORDS] == scored
    assert (report.score < 100) is any(scored)


@pytest.mark.parametrize(
    ("word", "agent_says", "kind"),
    [
        ("Tuesday.", "We open all week.", OverlapKind.INTERRUPTION),
        ("Ten.", "What time? We open all day.", OverlapKind.INTERRUPTION),
        ("Yay.", "We open all week.", OverlapKind.BACKCHANNEL),
    ],
)
def test_a_lone_word_is_a_backchannel_only_if_it_may_be_a_misheard_one(word, agent_says, kind):
    words = {"caller_words": [Speech(2, 2.4, word)], "voice_words": [Speech(0, 6, agent_says)]}

    [overlap] = arrange(Heard(duration_s=9, caller_spans=[(2, 2.4)], voice_spans=[(0, 6)], **words)).overlaps

    assert overlap.kind is kind
