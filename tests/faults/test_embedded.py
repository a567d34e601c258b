"""Faults in a Lab with nothing configured, whose home is on a small disk of its own."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.faults.rig import BreakableLab
from tests.support.waiting import wait_until


@contextmanager
def small_disk(folder):
    """Mounts one in a private namespace. Gives the command that enters it, and the disk's path from outside."""
    if not shutil.which("unshare"):
        pytest.skip("unshare is not installed")
    mount = ["sh", "-c", 'mount -t tmpfs -o size=64m disk "$0" && echo mounted && cat', folder]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "--map-root-user", "--mount", *mount], **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip("this user may not make a mount namespace")
        enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        yield enter, Path(f"/proc/{holder.pid}/root{folder}")


@pytest.fixture(scope="module")
def lab(tmp_path_factory, migrated_home):
    home = tmp_path_factory.mktemp("embedded") / "home"
    home.mkdir()
    with small_disk(home) as (enter, disk):
        shutil.copytree(migrated_home, disk, dirs_exist_ok=True)
        with BreakableLab(home, command=(*enter, sys.executable, "-m", "voicelab")) as lab:
            lab.disk = disk
            yield lab
            print(lab.output)


@contextmanager
def filled(disk):
    ballast = disk / "ballast"
    try:
        with ballast.open("wb", buffering=0) as file, pytest.raises(OSError, match="No space"):  # noqa: PT012
            while True:
                file.write(bytes(1 << 16))
        yield
    finally:
        ballast.unlink()


def test_a_full_disk_refuses_new_calls_with_the_cause_and_loses_nothing_of_a_running_one(lab, agent):
    call_id = lab.place("endless", agent)
    lab.wait_until_answered(call_id)

    with filled(lab.disk):
        # SQLite goes on for a while in the space that its log already holds.
        wait_until(lambda: "kept in memory" in lab.output, "the journal to find the disk full")
        refused = wait_until(lambda: refusal_of_a_call(lab), "a call to be refused")
        agent.wait_to_hear(2)

    assert refused.status_code == 503
    assert "disk" in refused.json()["detail"]
    wait_until(lab.healthy, "the Lab to recover")
    assert {call["status"] for call in lab.end_every_call()} <= {"done", "interrupted"}
    assert lab.call(call_id)["status"] == "done"
    assert lab.recorded_s(call_id) == pytest.approx(agent.heard_s, abs=0.1)
    assert agent.times_dialled == 1


def refusal_of_a_call(lab):
    answer = lab.api.post("/api/calls/", json={"scenario": "short"})
    return answer if answer.is_error else None


def test_a_worker_killed_mid_call_is_replaced_and_the_call_is_not_dialled_again(lab, agent):
    call_id = lab.place("endless", agent)
    agent.wait_to_hear(3)

    lab.kill("calls")

    assert lab.reviewed(call_id)["status"] == "interrupted"
    assert lab.recorded_s(call_id) >= agent.heard_s - 1
    wait_until(lab.healthy, "a new worker")
    assert agent.times_dialled == 1
