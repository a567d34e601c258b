"""How `pytest -n` shares out the tests: a file at a time, and first those that spend their time waiting."""

import gc
import os

import pytest

from voicelab.cli import OBJECTS_BETWEEN_COLLECTIONS

SHARED_LAB = "shared-lab"
# These hold calls in real time, or wait for leases to end. Begun first, they wait while the others work.
WAITING = (
    SHARED_LAB,
    "tests/faults/",
    "tests/manual/test_following.py",
    "tests/reviews/start/test_first_paths.py",
    "tests/calls/talk/",
    "tests/voicelab/runtime/test_up.py",
    "tests/voicelab/runtime/test_distributed.py",
    "tests/calls/phone/",
    "tests/calls/engines/test_outside.py",
    "tests/calls/session/test_contract.py",
)
# These are next, so that no worker is left alone with one at the end.
LONG = ("tests/calls/engines/", "tests/api/", "tests/upgrades/", "tests/isolation/", "tests/scale/")
BUSY_NICENESS = 5


def group_of(item):
    """One worker runs a whole group. Those that use the session's Lab are one, so that only one is started."""
    uses_shared_lab = "lab" in item.fixturenames and not item.nodeid.startswith("tests/faults/")
    return SHARED_LAB if uses_shared_lab else item.nodeid.partition("::")[0]


def rank(item):
    order, group = (*WAITING, *LONG, ""), group_of(item)
    return next(place for place, start in enumerate(order) if group.startswith(start))


def is_worker(config):
    return hasattr(config, "workerinput")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
    yield
    if is_worker(config):
        items.sort(key=rank)


def pytest_configure():
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)


def pytest_collection_finish():
    # Every full collection would otherwise walk through all that the tests import.
    gc.freeze()


def pytest_runtest_setup(item):
    """A worker that has got past the waiting tests gives way to those that have not."""
    if is_worker(item.config) and rank(item) >= len(WAITING):
        os.nice(max(0, BUSY_NICENESS - os.nice(0)))
