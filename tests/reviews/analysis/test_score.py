import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calls.record.events import AgentSaid, Ended, ToolCalled
from reviews.analysis.assess import assess
from reviews.report import Report
from reviews.timeline import OverlapKind, Timeline
from tests.support.conversation import Conversation, codes, lab_snapshot
from voicelab.profiles.controls import validate_value


def test_a_call_with_nothing_measurable_has_no_score():
    assert assess(Timeline(10)).score is None
    assert Conversation().review().raw_score is None


def test_a_greeting_a_filler_or_a_noise_alone_earns_no_score():
    noise = Conversation().backchannel(None, stops=False, kind=OverlapKind.NOISE)

    assert Conversation().turn(6, kind="greeting").review().score is None
    assert Conversation().put_off().review().score is None
    assert assess(noise.timeline(caller=(), replies=())).score is None


@pytest.mark.parametrize(("plain", "tools", "score"), [(0, 3, 81), (1, 2, 81), (2, 2, 100)])
def test_tool_turns_count_once_they_outnumber_plain_replies(plain, tools, score):
    report = Conversation().turns(plain).turns(tools, 3.8, kind="tool").review(lab_snapshot())

    assert report.score == score
    assert [reply.marks for reply in report.replies] == [[]] * plain + [["tool"]] * tools


@pytest.mark.parametrize("logged", [False, True])
@pytest.mark.parametrize(
    ("silence_s", "score", "found"),
    [
        (1, 100, []),
        (2.4, 81, ["median_over_target"]),
        (9, 15, ["median_over_target", "slow_reply"]),
    ],
)
def test_a_filler_does_not_hide_the_wait_for_the_answer(logged, silence_s, score, found):
    call = Conversation(logged=logged).put_off(silence_s)
    call.log(ToolCalled(at_s=call.caller[0].end_s + 0.2, name="look_up"))

    report = call.review(lab_snapshot())

    assert (report.score, codes(report)) == (score, found)
    assert report.summary.median_wait_s == pytest.approx(1.4 + silence_s)
    assert report.summary.medians_apart_s == {"filler": 0.4}
    assert [reply.marks for reply in report.replies] == [["filler"], ["tool", "after a filler"]]


def test_a_filler_is_known_from_the_agents_own_words_when_nothing_was_transcribed():
    call = Conversation().turn(0.4, answer_s=1).silence(6)
    call.log(AgentSaid(at_s=call.voice[-1].start_s, text="Let me check."))

    assert codes(call.review()) == ["unheard_caller"]


@pytest.mark.parametrize("silence_s", [4, 12])
def test_a_caller_who_gets_only_a_filler_was_left_unanswered(silence_s):
    report = Conversation().turns(9).put_off().silence(silence_s).review()

    assert (codes(report), report.score) == (["unheard_caller"], 73)


def test_a_median_just_over_the_target_scores_under_90():
    assert Conversation().turns(5, 2.51).review().score == 88


@pytest.mark.parametrize("fifths", [1, 10])
def test_faults_in_a_fifth_of_the_turns_score_88_however_long_the_call(fifths):
    call = Conversation()
    for _ in range(fifths):
        call.turns(4).turn(4.5)

    assert call.review().score == 88


def test_a_caller_left_unanswered_at_the_end_scores_under_80():
    assert Conversation().turns(99).unanswered(5).review().score == 78


def test_a_call_that_a_fault_ended_is_no_good_call():
    call = Conversation().turns(99).unanswered(0.8, "When do you open?")

    report = call.log(Ended(at_s=call.now_s + 1, by="fault", reason="The model went away.")).review()

    assert (codes(report), report.score) == (["call_failed"], 68)
    assert "The model went away." in report.findings[0].evidence


STAGES = st.dictionaries(st.sampled_from(["end_silence", "retrieval", "first_token", "speech"]), st.floats(0, 3000))
SCENES = st.one_of(
    st.builds(lambda wait_s, stages: lambda call: call.turn(wait_s, stages_ms=stages), st.floats(0.1, 9), STAGES),
    st.floats(0.2, 5).map(lambda seconds: lambda call: call.interruption(seconds)),
    st.floats(0.1, 1.2).map(lambda seconds: lambda call: call.backchannel(stops=True, lasts_s=seconds)),
    st.floats(0.3, 3).map(lambda seconds: lambda call: call.cut_in(seconds)),
    st.floats(1, 12).map(lambda seconds: lambda call: call.unanswered(seconds)),
    st.floats(1, 12).map(lambda seconds: lambda call: call.silence(seconds)),
    st.one_of(st.none(), st.floats(1, 12)).map(lambda seconds: lambda call: call.put_off(seconds)),
    st.just(lambda call: call.turn(answer="Rest assured that we can help.")),
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(SCENES, max_size=8), st.integers(100, 5000), st.integers(50, 5000))
def test_every_scored_finding_names_one_valid_new_value_or_says_why_not(scenes, end_silence_ms, interrupt_min_ms):
    call = Conversation()
    for scene in scenes:
        scene(call)
    snapshot = lab_snapshot(end_silence_ms=end_silence_ms, interrupt_min_ms=interrupt_min_ms)

    report = call.review(snapshot)

    proposed = {}
    for finding in report.findings:
        if finding.lowers_score and finding.change is None:
            assert finding.advice or "trade_off" in codes(report)
        elif finding.lowers_score:
            change = finding.change
            assert change.present == snapshot.value(change.key) != validate_value(change.key, change.to)
            assert change.key == "instructions" or proposed.setdefault(change.key, change.to) == change.to
    assert report.score is None or 0 <= report.raw_score <= report.score <= 100
    assert Report.model_validate_json(report.model_dump_json()) == report
    assert call.review(snapshot).model_dump_json() == report.model_dump_json()
