import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviews.analysis.assess import assess
from reviews.ingest import importers
from reviews.ingest.importers import UnreadableExport, read_exports
from reviews.ingest.sources import sort_files
from reviews.timeline import Timeline
from tests.reviews import sample_call
from tests.support.conversation import codes, move, only

EXPORTS = [sample_call.vapi, sample_call.retell, sample_call.elevenlabs, sample_call.livekit]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("exports") / "call.json"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return read_exports(path)

    return read


def reviewed(export):
    return assess(Timeline(export.duration_s), export.snapshot, export.events)


@pytest.mark.parametrize("make", EXPORTS)
def test_an_export_alone_gives_words_and_reported_figures_but_no_measurement(read, make):
    (export,) = read(make())

    report = reviewed(export)

    assert [line.text for line in report.transcript if line.speaker == "caller"] == list(sample_call.QUESTIONS)
    assert [(reply.wait_s, reply.reported_by) for reply in report.replies] == [(None, make.__name__)] * 2
    assert [reply.stages_ms["first_token"] for reply in report.replies] == [500, 500]
    reported_s = [None, None] if make is sample_call.elevenlabs else [2.7, 4.2]
    assert [reply.reported_wait_s for reply in report.replies] == reported_s
    assert (report.score, report.summary.median_wait_s) == (None, None)


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (sample_call.vapi, ("startSpeakingPlan.transcriptionEndpointingPlan.onNoPunctuationSeconds", 1.5, 0.8)),
        (sample_call.livekit, ("turn_handling.endpointing.min_delay", 1.9, 0.5)),
    ],
)
def test_a_reported_slow_reply_says_who_reported_it_and_uses_their_setting(read, make, expected):
    finding = only(reviewed(read(make())[0]), "slow_reply")

    assert "As reported by" in finding.evidence
    assert move(finding) == expected


def livekit_closing(reason, **fields):
    return {"events": [{"type": "error", "error": "retried"}, {"type": "close", "reason": reason, **fields}]}


@pytest.mark.parametrize(
    ("make", "ending", "named"),
    [
        (sample_call.vapi, {"endedReason": "pipeline-error-openai-llm-failed"}, "pipeline-error-openai-llm-failed"),
        (sample_call.vapi, {"endedReason": "worker-shutdown"}, "worker-shutdown"),
        (sample_call.vapi, {"endedReason": "silence-timed-out"}, None),
        (sample_call.retell, {"call_status": "error", "disconnection_reason": "error_asr"}, "error_asr"),
        (sample_call.retell, {"call_status": "ended", "disconnection_reason": "credit_exhausted"}, "credit_exhausted"),
        (sample_call.retell, {"call_status": "ended", "disconnection_reason": "user_hangup"}, None),
        (sample_call.elevenlabs, {"metadata": {"error": {"code": 1002, "reason": "Over quota"}}}, "Over quota"),
        (sample_call.elevenlabs, {"status": "failed", "metadata": {"termination_reason": "Lost"}}, "Lost"),
        (sample_call.elevenlabs, {"status": "done", "metadata": {"termination_reason": "Bye", "error": None}}, None),
        (sample_call.livekit, livekit_closing("error", error={"type": "tts_error"}), "tts_error"),
        (sample_call.livekit, {"close_reason": "CR_ERROR"}, "error"),
        (sample_call.livekit, livekit_closing("participant_disconnected"), None),
    ],
)
def test_an_ending_that_the_platform_calls_an_error_is_a_failed_call(read, make, ending, named):
    report = reviewed(read(make() | ending)[0])

    if named:
        assert f" reports “{named}”." in only(report, "call_failed").evidence
    else:
        assert "call_failed" not in codes(report)


@pytest.mark.parametrize(
    "export",
    [
        {"id": "a", "endedReason": "call.start.error-get-assistant"},
        {"call_id": "a", "disconnection_reason": "error_llm_websocket_open"},
        {"conversation_id": "a", "status": "failed", "transcript": []},
        {"job_id": "a", "close_reason": "CR_ERROR", "chat_history": {"items": []}},
    ],
)
def test_a_call_that_failed_before_its_first_word_is_kept(read, export):
    report = reviewed(read(export)[0])

    assert (codes(report), report.score) == (["call_failed"], None)


@pytest.mark.parametrize(
    ("make", "wrap"),
    [
        (
            sample_call.vapi,
            lambda call: {"message": {"type": "end-of-call-report", "call": {"id": call.pop("id")}, **call}},
        ),
        (sample_call.retell, lambda call: {"event": "call_ended", "call": call}),
        (sample_call.elevenlabs, lambda call: {"type": "post_call_transcription", "data": call}),
        (sample_call.livekit, lambda call: [call]),
        (sample_call.vapi, lambda call: json.dumps(call, indent=2).replace("\n", "\r\n").encode("utf-16")),
        (sample_call.vapi, lambda call: json.dumps(call).encode("utf-8-sig")),
    ],
)
def test_envelopes_and_encodings_change_nothing(read, make, wrap):
    assert read(wrap(make())) == read(make())


@pytest.mark.parametrize("make", EXPORTS)
def test_a_line_with_an_unknown_role_is_left_out_and_reported(read, make):
    report = reviewed(read(json.dumps(make()).replace('"user"', '"guest"', 1).encode())[0])

    assert len(report.transcript) == 3
    assert "Lines whose role is 'guest' were left out." in report.notices


def test_a_file_may_hold_a_call_a_line(read):
    exports = read("\n".join(json.dumps(make()) for make in EXPORTS).encode())

    assert [export.snapshot.platform for export in exports] == [make.__name__ for make in EXPORTS]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no calls"),
        (b'{"messages": [', "not valid JSON"),
        (b"[" * 100_000, "nested too deeply"),
        (b"\xff\xd8\xff\xe0", "not UTF-8"),
        ({"hello": 1}, "not a finished call"),
        ({"chat_history": {"items": [{"created_at": 1.79e12}]}}, "created_at"),
        ({"messages": []}, "no transcript"),
        ({"messages": [{"role": "user", "secondsFromStart": "soon"}]}, "messages.0.secondsFromStart"),
        (b'{"messages": [{"role": "user", "secondsFromStart": NaN}]}', "secondsFromStart"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_its_cause(read, content, cause):
    with pytest.raises(UnreadableExport, match=cause):
        read(content)


def test_a_file_over_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(importers, "MAX_EXPORT_BYTES", 100)

    with pytest.raises(UnreadableExport, match="over the limit"):
        read(sample_call.vapi())


def places(value):
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(member, dict | list):
            yield from places(member)


ODD_VALUES = st.sampled_from([None, -1, 0, 1e308, -1e308, 10**40, "", "x\x00\ud800", [], {}, True, [None]])


@settings(max_examples=200)
@given(st.sampled_from(sample_call.PLATFORMS), st.integers(0, 1000), ODD_VALUES)
def test_any_one_odd_value_gives_a_review_or_a_named_cause(read, platform, position, value):
    export = sample_call.in_full(platform)
    found = list(places(export))
    holder, key = found[position % len(found)]
    holder[key] = value

    try:
        (imported,) = read(export)
    except UnreadableExport:
        return
    assert json.loads(reviewed(imported).model_dump_json())["duration_s"] <= 4 * 3600


@pytest.mark.parametrize(
    ("layout", "bad", "cause"),
    [
        ("[{},{},{}]", '{"id": "b", "status": "ringing"}', "not a finished call"),
        ("[{},{},{}]", '{"messages": []}', "no transcript"),
        ("[{},{},{}]", '{"messages": [{"role": "user", "secondsFromStart": "soon"}]}', "secondsFromStart"),
        ("{}\n{}\n{}\n", '{"messages": [', "not valid JSON"),
    ],
)
def test_a_bad_item_is_reported_by_number_and_the_rest_are_kept(tmp_path, layout, bad, cause):
    path, good = tmp_path / "calls.json", json.dumps(sample_call.vapi())
    path.write_text(layout.format(good, bad, good))

    batch = sort_files([str(path)])

    assert [source.label for source in batch.sources] == [f"{path}#1", f"{path}#3"]
    (problem,) = batch.problems
    assert problem.startswith(f"{path}#2: ")
    assert cause in problem


def test_audio_is_not_given_the_export_of_a_call_whose_id_only_begins_like_its_own(tmp_path):
    path = tmp_path / "calls.json"
    path.write_text(json.dumps([sample_call.vapi() | {"id": f"shop-call-{number}"} for number in (1, 12)]))

    with_audio, alone = sort_files([str(path), str(tmp_path / "shop-call-12-stereo.wav")]).sources

    assert (with_audio.export.call_id, alone.export.call_id) == ("shop-call-12", "shop-call-1")
