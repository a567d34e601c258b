"""Follows docs/tutorial.md. `python -m tests.manual.tutorial` does so in a new home, and takes its screenshots."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.manual.pages import DOCS, blocks
from tests.support.browser import NO_POPUPS, QUIET_FLAGS, TIMEOUT_MS, find_chromium
from tests.support.lab import Lab
from tests.support.waiting import wait_until

TUTORIAL = DOCS / "tutorial.md"
DRAFT = "Shorter waits"
WINDOW = {"width": 1280, "height": 900}
PICTURE_HEIGHTS = {"start": 660, "review": 1250, "draft": 730, "experiment": 690, "apply": 660}


def type_in(lab, commands):
    """Runs commands as in a terminal, in the folder that holds the home. Returns what they print."""
    path = f"{Path(sys.executable).parent}:{lab.environment['PATH']}"
    finished = subprocess.run(
        ["bash", "-e", "-c", commands.replace("uv run ", "")],
        env={**lab.environment, "PATH": path, "NO_PROXY": "*"},
        cwd=lab.home.parent,
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, f"{commands}\n{finished.stdout}{finished.stderr}"
    return finished.stdout


def choose(page, *names):
    """A sidebar entry, and then perhaps a tab or a row."""
    for name in names:
        page.get_by_role("link", name=re.compile(rf"(^|\s){name}(\s|$)")).first.click()
        page.wait_for_load_state()


def follow(lab, page, shoot=lambda name: None, experiment_options=""):
    """Returns what the call and the experiment printed. `lab` is a new one, which step 1 has started."""
    up, call, experiment = (block.text for block in blocks(TUTORIAL, "sh"))
    (scenario,) = blocks(TUTORIAL, "yaml")
    assert up == "uv run voicelab up\n"

    page.goto("/")
    page.fill("[name=username]", "admin")
    page.fill("[name=password]", lab.password)
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_text("What do you have?").first).to_be_visible()
    shoot("start")

    wait_until(lambda: lab.api.get("/api/calls/?status=done").json()["count"], "the demo's first call", 240)
    choose(page, "Calls", "First call, deliberately mistuned")
    shoot("review")

    page.locator("button[value=end_silence_ms]", has_text="Put in draft").first.click()
    page.fill("#id_name", DRAFT)
    with page.expect_navigation():
        page.get_by_role("button", name="Save", exact=True).click()
    shoot("draft")

    (lab.home.parent / "hours.yaml").write_text(scenario.text)
    printed = type_in(lab, call), type_in(lab, f"{experiment.strip()} {experiment_options}")
    choose(page, "Tune", "Runs")
    page.locator("#result_list tbody a").first.click()
    shoot("experiment")

    choose(page, "Drafts", DRAFT)
    page.get_by_role("button", name="Apply…").click()
    confirm = page.get_by_role("button", name="Apply to the live profile")
    expect(confirm).to_be_visible()
    shoot("apply")
    confirm.click()
    page.wait_for_url(lambda url: "/apply/" not in url)
    choose(page, "Drafts", "Changes")
    return printed


def take_screenshots(lab, folder):
    pictures = {}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=[*QUIET_FLAGS, NO_POPUPS])
        page = browser.new_page(base_url=lab.url, viewport=WINDOW)
        page.set_default_timeout(TIMEOUT_MS)

        def shoot(name):
            page.set_viewport_size(WINDOW | {"height": PICTURE_HEIGHTS[name]})
            page.wait_for_load_state("networkidle")
            pictures[name] = page.screenshot(animations="disabled")

        called, compared = follow(lab, page, shoot)
    print(called, compared, sep="\n")
    if ". Better" not in compared:
        sys.exit("The draft did not read as better, so the pictures were not kept. Try again on an idle computer.")
    for name, picture in pictures.items():
        (folder / f"{name}.png").write_bytes(picture)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Lab(Path(scratch) / "home") as new_lab:
        take_screenshots(new_lab, DOCS / "images")
