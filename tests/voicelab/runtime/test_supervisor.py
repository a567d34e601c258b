import subprocess
import sys

import psutil
import pytest

from tests.support.lab import is_gone
from tests.support.waiting import wait_until
from voicelab.runtime.processes.supervisor import Child, Supervisor

STUBBORN_PARENT = """
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
os.fork()
os.write(1, b"%d\\n" % os.getpid())
time.sleep(600)
"""


@pytest.fixture
def log(tmp_path, monkeypatch):
    """Where the module `stubborn`, which forks and ignores SIGTERM, writes the ids of its two processes."""
    (tmp_path / "stubborn.py").write_text(STUBBORN_PARENT)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with (tmp_path / "log").open("a+") as log:
        yield log


def newest_pair(log, count=2):
    def ids():
        log.seek(0)
        return log.read().split()

    wait_until(lambda: len(ids()) == count)
    return sorted((psutil.Process(int(pid)) for pid in ids()[-2:]), key=lambda process: not process.children())


def test_a_dead_child_is_restarted_and_its_descendants_are_removed(log):
    with Supervisor(grace_s=0.2) as running:
        running.add(Child("stubborn", ["stubborn"], log))
        child, grandchild = newest_pair(log)

        child.kill()

        replacements = newest_pair(log, count=4)
        wait_until(lambda: is_gone(grandchild))
        assert not any(map(is_gone, replacements))


def test_children_that_ignore_sigterm_are_still_stopped(log):
    with Supervisor(grace_s=0.2) as running:
        running.add(Child("stubborn", ["stubborn"], log))
        processes = newest_pair(log)

    wait_until(lambda: all(map(is_gone, processes)))


def test_no_child_outlives_a_killed_supervisor(log):
    code = f"from {Child.__module__} import Child; child = Child('', ['stubborn']); child.start(); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=log) as parent:
        processes = newest_pair(log)

        parent.kill()

    wait_until(lambda: all(map(is_gone, processes)))
