import csv
import io
import json
import os
import pty
import signal
import socket
import subprocess
import sys
import termios

import pytest
from django.core.management import CommandError, call_command
from playwright.sync_api import expect

from tests.reviews import sample_call


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "call.wav").write_bytes(sample_call.wav())
    return tmp_path


def review(*arguments):
    output = io.StringIO()
    call_command("review", "--timing-only", "--json", *arguments, stdout=output)
    return [json.loads(line) for line in output.getvalue().splitlines()]


def waits_s(report):
    return [reply["wait_s"] for reply in report["replies"]]


TRUE_WAITS_S = pytest.approx(sample_call.WAITS_S, abs=0.1)


def test_a_batch_goes_on_past_bad_files_stores_nothing_and_exits_non_zero(folder):
    (folder / "empty.mp3").touch()
    (folder / "notes.json").write_text("{}")

    finished = subprocess.run(
        [
            sys.executable,
            "-m",
            "voicelab",
            "review",
            "--json",
            "--html",
            "out.html",
            "empty.mp3",
            "notes.json",
            "call.wav",
        ],
        env={**os.environ, "VOICELAB_HOME": str(folder / "home")},
        capture_output=True,
        text=True,
    )

    (report,) = map(json.loads, finished.stdout.splitlines())
    assert (report["file"], waits_s(report)) == ("call.wav", TRUE_WAITS_S)
    assert [finding["code"] for finding in report["findings"]] == ["median_over_target", "slow_reply"]
    assert "open" in report["transcript"][0]["text"]
    assert "empty.mp3: the file is empty" in finished.stderr
    assert "notes.json: it is not a finished call" in finished.stderr
    assert finished.returncode == 1
    assert sorted(path.name for path in folder.iterdir()) == ["call.wav", "empty.mp3", "notes.json", "out.html"]


def test_reviews_are_printed_as_they_are_ready_with_progress_and_ctrl_c_ends_a_download(folder):
    (folder / "silent.wav").write_bytes(sample_call.wav(0 * sample_call.tracks()))
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with socket.create_server(("127.0.0.1", 0)) as mute_hub:
        mute_hub.settimeout(120)
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{mute_hub.getsockname()[1]}", "HF_HUB_ETAG_TIMEOUT": "600"}
        command = subprocess.Popen(
            [sys.executable, "-m", "voicelab", "review", "--json", "silent.wav", "call.wav"],
            env={**os.environ, **hub, "VOICELAB_MODEL_CACHE": str(folder / "models"), "HF_HUB_OFFLINE": "0"},
            stdout=subprocess.PIPE,
            stderr=terminal,
            # A test run in the background would pass on its deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        try:
            with mute_hub.accept()[0]:
                first = json.loads(command.stdout.readline())
                command.send_signal(signal.SIGINT)
                rest, _ = command.communicate(timeout=60)
        finally:
            command.kill()
    shown = os.read(screen, 65_536).decode()
    for descriptor in (screen, terminal):
        os.close(descriptor)

    assert (first["file"], rest, command.returncode) == ("silent.wav", b"", -signal.SIGINT)
    assert ("1/2" in shown, "Traceback" in shown) == (True, False)


def test_the_same_file_gives_the_same_review():
    assert review("call.wav") == review("call.wav")


def test_the_caller_may_be_on_the_right(folder):
    (folder / "swapped.wav").write_bytes(sample_call.wav(sample_call.tracks()[:, ::-1]))

    assert waits_s(review("--caller-channel", "right", "swapped.wav")[0]) == TRUE_WAITS_S


@pytest.mark.parametrize("arguments", [["x_Agent.wav", "x_customer.wav"], ["--pair", "x_customer.wav", "x_Agent.wav"]])
def test_two_mono_files_are_one_call(folder, arguments):
    for name, track in zip(["x_customer.wav", "x_Agent.wav"], sample_call.tracks().T, strict=True):
        (folder / name).write_bytes(sample_call.wav(track))

    assert [waits_s(report) for report in review(*arguments)] == [TRUE_WAITS_S]


def test_two_whole_calls_named_like_a_pair_stay_two(folder):
    for name in ("quiet-caller.wav", "quiet-voice.wav"):
        (folder / name).write_bytes(sample_call.wav())

    assert len(review("quiet-caller.wav", "quiet-voice.wav")) == 2


@pytest.mark.parametrize("listed", [[], ["call.json"]])
def test_an_export_beside_its_audio_explains_the_measured_waits(folder, listed):
    (folder / "call.json").write_text(json.dumps(sample_call.vapi()))

    (report,) = review("call.wav", *listed)

    assert waits_s(report) == TRUE_WAITS_S
    assert [reply["reported_wait_s"] for reply in report["replies"]] == [2.7, 4.2]
    assert [reply["unexplained_ms"] for reply in report["replies"]] == pytest.approx([300, 300], abs=100)
    assert {finding["change"]["key"].split(".")[-1] for finding in report["findings"]} == {"onNoPunctuationSeconds"}


def test_an_exports_error_lowers_the_score_and_spoils_no_timing(folder):
    (sound,) = review("call.wav")
    (folder / "call.json").write_text(json.dumps(sample_call.vapi() | {"endedReason": "worker-shutdown"}))

    (failed,) = review("call.wav")

    assert (failed["score"], waits_s(failed)) == (sound["score"] - 31, TRUE_WAITS_S)


def test_a_list_of_exports_finds_its_audio_by_call_id(folder):
    (folder / "all.json").write_text(json.dumps([sample_call.vapi(), sample_call.retell()]))
    (folder / "call.wav").rename("call_retell_0001-stereo.wav")

    with_audio, alone = review("all.json", "call_retell_0001-stereo.wav")

    assert (with_audio["replies"][0]["reported_by"], waits_s(with_audio)) == ("retell", TRUE_WAITS_S)
    assert (alone["file"], alone["score"]) == ("all.json#1", None)


def test_names_stay_text_in_the_table_and_the_csv(folder, capsys):
    name = "=[red]\x1b[2J\nScore 100\u202ecall.wav"
    (folder / "call.wav").rename(name)

    call_command("review", "--timing-only", "--csv", "out.csv", "--platform", "pipecat", name)

    table = capsys.readouterr().out
    assert "=[red]\ufffd[2J Score 100\ufffdcall.wav" in table
    assert "Try in Pipecat: SmartTurnParams.stop_secs" in table
    (row,) = csv.DictReader(io.StringIO((folder / "out.csv").read_text("utf-8-sig")))
    assert (row["file"], row["slow_replies"]) == (f"'{name}", "1")


def test_faults_that_could_not_be_heard_are_not_counted_as_none(folder):
    (folder / "mono.wav").write_bytes(sample_call.wav(sample_call.tracks().sum(axis=1)))

    review("--csv", "out.csv", "--html", "out.html", "--no-audio", "call.wav", "mono.wav")

    rows = csv.DictReader((folder / "out.csv").read_text("utf-8-sig").splitlines())
    assert [row["false_stops"] for row in rows] == ["0", ""]
    assert (folder / "out.html").read_text().count('">not measured</td>') == 5


def test_a_report_never_overwrites_a_recording(folder):
    with pytest.raises(CommandError, match="would be overwritten"):
        review("--html", "call.wav", "other.wav")

    assert (folder / "call.wav").read_bytes() == sample_call.wav()


def test_the_html_report_needs_no_other_file_and_plays_a_finding(folder, page):
    (folder / "call.wav").rename("<img src=x>.wav")
    review("--html", "report.html", "<img src=x>.wav")
    fetched = []
    page.on("request", lambda request: request.url.startswith("data:") or fetched.append(request.url))

    page.goto((folder / "report.html").as_uri())
    page.locator("[data-code=slow_reply] button").click()

    expect(page.get_by_role("heading", name="<img src=x>.wav")).to_be_visible()
    page.wait_for_function("document.querySelector('audio').currentTime > 8.1")
    assert page.evaluate("document.querySelector('audio').played.start(0)") == pytest.approx(8, abs=0.2)
    assert fetched == [(folder / "report.html").as_uri()]
