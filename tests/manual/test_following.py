"""The tutorial and the how-to pages, followed in one new Lab."""

import asyncio
import re
import shutil

import pytest

from calls.demo import MISTUNED, MISTUNED_LINE
from tests.manual.pages import DOCS, blocks
from tests.manual.tutorial import DRAFT, WINDOW, follow, type_in
from tests.reviews import sample_call
from tests.reviews.audio import speech
from tests.support.lab import Lab
from tests.support.stand_in_agent import FixedDelayAgent

PAGES = [page for page in sorted((DOCS / "how-to").glob("*.md")) if any(each.is_run for each in blocks(page, "sh"))]
ONE_QUESTION = "steps: [When do you open?]\nlimits: {max_wait_s: 5, min_score: 0}\n"
# Calls run in real time, so these commands are given less to say.
SHORTENED = {"voicelab call": "--scenario short.yaml", "voicelab tune": "--scenario short.yaml --max-calls 1"}


@pytest.fixture(scope="module")
def new_lab(tmp_path_factory, migrated_home):
    """Not the shared Lab: the tutorial starts from a new home, and these pages change its live settings."""
    folder = tmp_path_factory.mktemp("manual")
    (folder / "calls").mkdir()
    (folder / "calls/monday.wav").write_bytes(sample_call.wav())
    (folder / "short.yaml").write_text(ONE_QUESTION)
    (folder / "faq.csv").write_text("question,answer\nIs there parking?,There is a car park behind the shop.\n")
    (folder / "questions.txt").write_text("Where can I park?\n")
    with Lab(folder / "home").with_tables_of(migrated_home) as lab:
        yield lab


@pytest.fixture
async def agent_address():
    async with FixedDelayAgent(speech("We open at nine.", "ljspeech"), 700, greets=True).serving() as address:
        yield address


@pytest.mark.timeout(900)  # It starts a Lab and places six calls, one after another.
def test_the_tutorial_ends_with_a_shorter_wait_applied(new_lab, open_page):
    page = open_page(base_url=new_lab.url, viewport=WINDOW)

    _, compared = follow(new_lab, page, experiment_options="--calls 2")

    live = new_lab.api.get("/api/resolve/", params={"line": MISTUNED_LINE}).json()["settings"]["end_silence_ms"]
    assert live["source"] == "line"
    assert live["value"] < MISTUNED["end_silence_ms"] / 2
    # Whether it reads better takes more calls and an idle machine. The script for the screenshots demands that.
    assert compared.startswith(f"{DRAFT} against")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
async def test_a_how_to_pages_commands_succeed(page, new_lab, agent_address):
    new_lab.api.post("/api/agents/", json={"name": "desk", "address": agent_address}).raise_for_status()
    ours = {"http://127.0.0.1:8000": new_lab.url, "ws://localhost:7860/ws": agent_address}
    shortened = {command: f"{command} {options}" for command, options in SHORTENED.items()}

    for commands in (block.text for block in blocks(page, "sh") if block.is_run):
        assert all(address.startswith(tuple(ours)) for address in re.findall(r"\w+://\S+", commands))
        for written, meant in (ours | shortened | {"$(voicelab token)": new_lab.token}).items():
            commands = commands.replace(written, meant)
        if "voicelab suite" in commands:
            keep_only_our_own_scenario(new_lab.home.parent / "voice-tests/scenarios")
        await asyncio.to_thread(type_in, new_lab, commands)


def keep_only_our_own_scenario(folder):
    shutil.rmtree(folder)
    folder.mkdir()
    (folder / "booking.yaml").write_text(ONE_QUESTION)
