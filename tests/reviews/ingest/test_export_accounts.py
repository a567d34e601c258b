"""What an export holds beside its words, as `voicelab review` gives it."""

import io
import json

import pytest
from django.core.management import call_command

from tests.reviews import sample_call


@pytest.fixture
def review(tmp_path):
    def review(export, *options):
        (tmp_path / "call.json").write_text(json.dumps(export))
        output = io.StringIO()
        call_command("review", "--timing-only", "--json", *options, str(tmp_path / "call.json"), stdout=output)
        return json.loads(output.getvalue())

    return review


def codes(report):
    return [finding["code"] for finding in report["findings"]]


def reported(report):
    return [(reply["reply_start_s"], reply["reported_wait_s"]) for reply in report["replies"]]


def vapi_with(silences_s, latencies_ms):
    """Each of the caller's turns lasts from a multiple of ten seconds until one second after it."""
    messages = []
    for turn, silence_s in enumerate(silences_s):
        asked = {"role": "user", "message": f"Question {turn}", "secondsFromStart": 10 * turn}
        answer = {"role": "bot", "message": f"Answer {turn}", "secondsFromStart": 10 * turn + 1 + silence_s}
        messages += [asked | {"time": 5000, "endTime": 6000}, answer]
    turns = [{"turnLatency": ms, "modelLatency": 400} for ms in latencies_ms]
    return {"artifact": {"messages": messages, "performanceMetrics": {"turnLatencies": turns}}}


def test_elevenlabs_gives_the_whole_wait_and_a_silent_caller_is_not_waiting(review):
    metrics = {"convai_ttf_audio_since_silence": 5.0, "convai_turn_silence_before_initiation": 4.4}
    timed = {"conversation_turn_metrics": {"metrics": {key: {"elapsed_time": s} for key, s in metrics.items()}}}
    transcript = [
        {"role": "user", "message": "When do you close?", "time_in_call_secs": 2},
        {"role": "agent", "message": "At six.", "time_in_call_secs": 9, **timed},
        {"role": "user", "message": "...", "time_in_call_secs": 12},
        {"role": "agent", "message": "Are you there?", "time_in_call_secs": 19, **timed},
    ]

    report = review({"conversation_id": "conv_1", "transcript": transcript})

    assert reported(report) == [(9, 5.0)]
    assert (report["replies"][0]["stages_ms"], report["summary"]["slow_replies"]) == ({"end_silence": 4400}, 1)


def test_stages_that_are_all_zero_are_unknown(review):
    export = vapi_with([5.5], [5400])
    stages = ("modelLatency", "voiceLatency", "transcriberLatency", "endpointingLatency")
    export["artifact"]["performanceMetrics"]["turnLatencies"][0] |= dict.fromkeys(stages, 0)

    report = review(export)

    (reply,) = report["replies"]
    assert (reply["reported_wait_s"], reply["stages_ms"], reply["model_first_token_ms"]) == (5.4, {}, None)
    assert "slow_reply" in codes(report)
    assert not any("longest part" in finding["evidence"] for finding in report["findings"])


def test_fewer_latencies_than_replies_go_to_the_replies_that_they_fit(review):
    assert reported(review(vapi_with([1, 5, 3], [4800, 2900]))) == [(16, 4.8), (24, 2.9)]


@pytest.mark.parametrize(
    ("silences_s", "latencies_ms"),
    [([5, 5, 5], [4800, 4900]), ([5], [4800, 4900]), ([1, 5], [4800, 4900])],
    ids=["either of two replies", "more than the replies", "longer than its reply's silence"],
)
def test_latencies_that_cannot_be_placed_are_given_for_the_whole_call(review, silences_s, latencies_ms):
    report = review(vapi_with(silences_s, latencies_ms))

    assert (report["replies"], report["summary"]["reported_median_wait_s"]) == ([], 4.85)
    assert report["platform_account"]["median_stages_ms"] == {"first_token": 400}
    assert [finding["at_s"] for finding in report["findings"] if finding["code"] == "slow_reply"] == [None, None]


def test_a_retell_stage_of_another_length_is_given_for_the_whole_call(review):
    report = review(sample_call.retell())

    assert [list(reply["stages_ms"]) for reply in report["replies"]] == [["first_token"]] * 2
    assert report["platform_account"]["median_stages_ms"] == {"speech": 300}


@pytest.mark.parametrize("platform", sample_call.PLATFORMS)
def test_a_tool_call_keeps_its_name_its_arguments_and_its_error(review, platform):
    (tool,) = review(sample_call.in_full(platform))["tool_calls"]

    assert (tool["name"], tool["arguments"], tool["failed"]) == ("find_parking", '{"near": "shop"}', True)
    assert (tool["at_s"], tool["end_s"], "No result" in tool["result"]) == (10, 12, True)


@pytest.mark.parametrize(
    ("platform", "ended", "evaluation"),
    [
        ("vapi", "customer-ended-call", "unsuccessful"),
        ("retell", "user_hangup", "unsuccessful"),
        ("elevenlabs", "Client disconnected", "failure"),
        ("livekit", "participant_disconnected", ""),
    ],
)
def test_the_platforms_outcome_is_kept_as_the_platforms(review, platform, ended, evaluation):
    told = review(sample_call.in_full(platform))["platform_account"]

    assert (told["reported_by"], told["ended_reason"], told["evaluation"]) == (platform, ended, evaluation)


def test_the_terminal_and_the_html_report_show_the_tools_and_the_outcome_as_text(tmp_path, capsys):
    export, html = tmp_path / "call.json", tmp_path / "report.html"
    export.write_text(json.dumps(sample_call.in_full("vapi")))

    call_command("review", "--html", str(html), str(export))

    for shown in (" ".join(capsys.readouterr().out.split()), html.read_text()):
        assert all(words in shown for words in ("As Vapi reports it", "find_parking", "failed after 2.0 s"))
    assert "asked about &lt;b&gt;parking" in html.read_text()


@pytest.mark.parametrize(
    ("export", "word"),
    [
        ({"id": "a", "endedReason": "customer-did-not-answer"}, "customer-did-not-answer"),
        ({"call_id": "a", "call_status": "error", "disconnection_reason": "dial_busy"}, "dial_busy"),
        ({"status": "failed", "transcript": [], "metadata": {"phone_call": {"call_result": "busy"}}}, "busy"),
    ],
)
def test_a_call_that_nobody_answered_is_named_as_that(review, export, word):
    report = review(export)

    assert (codes(report), report["score"]) == (["not_answered"], None)
    assert word in report["findings"][0]["evidence"]


def test_talk_with_a_voicemail_is_neither_timed_nor_scored(review, tmp_path):
    (tmp_path / "call.wav").write_bytes(sample_call.wav())

    report = review(sample_call.vapi() | {"endedReason": "voicemail"}, str(tmp_path / "call.wav"))

    assert (codes(report), report["score"], report["summary"]["median_wait_s"]) == (["not_answered"], None, None)
