import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st

from calls.talk.comparing import WHOLE_WAIT, side_by_side, summarise_file
from calls.talk.traces import MAX_FILE_BYTES, STAGES, Trace, UnreadableTraces, read_traces


def trace(number=1, *, prefill_ms=500, cache=None):
    """A turn as Pithagoras writes it, with a speculative transcription, a resumed pause and an announcement."""
    early = [("speech_start", 0), ("stt_request", 700), ("endpoint", 800), ("transcript_ready", 850)]
    asked = [("last_speech", 1000), ("endpoint", 1600), ("transcript_ready", 1700), ("send", 1710)]
    reply = {"first_model_token": 0, "first_text": 40, "reply_chunk": 190, "reply_tts_request": 195}
    reply |= {"reply_first_bytes": 495, "reply_audio_ready": 515, "reply_playback_estimate": 590}
    moments = [*early, *asked, ("status_playback_estimate", 1900)]
    moments += [(name, 1710 + prefill_ms + ms) for name, ms in reply.items()]
    marks = [{"name": name, "at": 5000 + at} for name, at in moments]
    if cache is not None:
        marks.append({"name": "prefill_progress", "at": 6800, "detail": {"total": 1000, "cache": cache}})
    return {"id": number, "started": 5000, "status": "complete", "marks": marks, "summary": None}


def read(content):
    return read_traces("a.json", io.BytesIO(content if isinstance(content, bytes) else json.dumps(content).encode()))


def test_the_wait_runs_from_the_last_speech_to_the_reply_and_past_an_announcement():
    assert read([trace()])[0].stages_ms() == [600, 100, 10, 500, 40, 150, 5, 300, 20, 75]


def test_a_missing_marks_time_falls_to_the_next_stage():
    gapped = trace()
    gapped["marks"] = [mark for mark in gapped["marks"] if mark["name"] != "first_model_token"]
    assert read([gapped])[0].stages_ms()[3:5] == [0, 540]


@given(st.lists(st.tuples(st.sampled_from([stage.mark for stage in STAGES[:-1]]), st.integers(-500, 1500))))
def test_stages_are_never_negative_and_add_up_whatever_the_order_of_the_marks(moments):
    moments = [("last_speech", 0), *moments, ("reply_playback_estimate", 1000)]
    stages_ms = Trace(id=1, status="complete", marks=[{"name": name, "at": at} for name, at in moments]).stages_ms()
    assert (min(stages_ms) >= 0, sum(stages_ms)) == (True, 1000)


def test_warm_and_cold_turns_are_kept_apart_and_an_outlier_names_its_stage():
    warm = [trace(number, prefill_ms=ms, cache=990) for number, ms in enumerate([480, 500, 520, 510, 2510], 1)]
    others = [trace(6, prefill_ms=9000, cache=0), {**trace(7, prefill_ms=7000), "cold": True}, trace(8)]
    stopped = {"id": 9, "status": "interrupted", "marks": [{"name": "last_speech", "at": 1}]}

    before = summarise_file("before", read([*warm, *others, stopped]))
    after = summarise_file("after", read([trace(prefill_ms=110, cache=990)]))

    assert {warmth: turns.median_ms[WHOLE_WAIT] for warmth, turns in before.groups.items()} == {
        "warm": 1810,
        "cold": 9300,
        "unknown": 1800,
    }
    assert [tuple(dict(each).values()) for each in before.groups["warm"].outliers] == [
        ("5", 3810, "Set-up and prefill", 2000)
    ]
    assert (before.groups["cold"].outliers, before.untimed) == (None, {"interrupted": 1})
    warm_table, cold_table, _ = side_by_side([before, after])
    assert [cell.change_ms for cell in warm_table.rows["Set-up and prefill"]] == [None, -400]
    assert [cell.ms for cell in cold_table.rows[WHOLE_WAIT]] == [9300, None]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_on_windows_reads_the_same(encoding):
    assert read(json.dumps([trace()], indent=2).replace("\n", "\r\n").encode(encoding)) == read([trace()])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "a.json is not JSON"),
        (b"[]", "holds no list of traces"),
        (b'{"messages": []}', "holds no list of traces"),
        (b"[" * 100_000, "nested too deeply"),
        (b" " * (MAX_FILE_BYTES + 1), "over the limit of 10 MB"),
        ([trace(), {"id": 2, "status": "complete"}], "a.json, trace 2, marks: Field required"),
        ([{**trace(), "marks": [{"name": "send", "at": float("nan")}]}], "trace 1, mark 1, at: .* finite"),
        ([{**trace(), "marks": [{"name": "send", "at": True}]}], "trace 1, mark 1, at"),
        ([{"id": 1, "status": "error", "marks": []}] * 1001, "at most 1000"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(UnreadableTraces, match=cause):
        read(content)


def test_the_page_compares_files_of_the_same_name(client, operator):
    client.force_login(operator)
    contents = [json.dumps([{**trace(prefill_ms=ms), "status": "<b>"}]).encode() for ms in (500, 200)]

    def upload(*contents):
        files = [SimpleUploadedFile("voice-latency.json", content) for content in contents]
        return client.post("/lab/traces/", {"files": files}).text

    page = upload(*contents)
    assert all(text in page for text in ("1. voice-latency.json", "2. voice-latency.json", "1,800 ms", "-300"))
    assert "2. voice-latency.json is not JSON" in upload(contents[0], b"oops")


def test_the_command_prints_a_table_or_json(tmp_path, capsys):
    path = tmp_path / "[a].json"
    path.write_text(json.dumps([trace()]))

    call_command("compare_traces", path, "--json")
    assert json.loads(capsys.readouterr().out)["groups"]["unknown"]["median_ms"][WHOLE_WAIT] == 1800
    call_command("compare_traces", path, path)
    assert "1800 ms (+0)" in capsys.readouterr().out
    with pytest.raises(CommandError, match="cannot be read"):
        call_command("compare_traces", tmp_path / "absent.json")
