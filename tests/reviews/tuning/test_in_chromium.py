"""From a mistuned agent through Tune to an applied draft, on a real `voicelab up`."""

import json

from playwright.sync_api import expect

from tests.reviews.audio import speech
from tests.support.stand_in_agent import FixedDelayAgent
from tests.support.threads import in_thread

RUN_TIMEOUT_MS = 360_000
LINE = "+12025550122"
MISTUNED_MS = 3200
SCENARIO = "steps: [When do you open?]\n"


class ObedientAgent(FixedDelayAgent):
    """Waits for the window that it is sent. Real models would wait longer on a busy machine, whatever the window."""

    def settings_for(self, parameters):
        window_ms = json.loads(parameters.get("voicelab_settings", "{}")).get("end_silence_ms", MISTUNED_MS)
        return {"end_silence_ms": window_ms // 20 * 20}


def test_a_mistuned_agent_is_tuned_and_a_person_applies_the_draft(lab, lab_page):
    def window():
        return lab.api.get("/api/resolve/", params={"line": LINE}).json()["settings"]["end_silence_ms"]

    page, settings = lab_page, {"end_silence_ms": MISTUNED_MS}
    lab.api.post("/api/profiles/", json={"scope": "line", "target": LINE, "settings": settings}).raise_for_status()
    lab.api.post("/api/scenarios/import/", files={"files": ("one-question.yaml", SCENARIO)}).raise_for_status()
    greeting, reply = (
        speech(words, "ljspeech") for words in ("Hello, how can I help?", "We open at nine, and close at five.")
    )

    with in_thread(ObedientAgent(greeting, MISTUNED_MS, greets=True, reply=reply)) as address:
        saved = lab.api.post("/api/agents/", json={"name": "slow-desk", "address": address, "line": LINE})
        page.goto(f"/lab/agents/{saved.raise_for_status().json()['id']}/")
        page.get_by_role("link", name="Tune…").click()
        page.get_by_label("one-question").check()
        page.get_by_role("button", name="Tune", exact=True).click()
        expect(page.locator("#run-status")).not_to_contain_text("Running", timeout=RUN_TIMEOUT_MS)

    expect(page.get_by_text("Confirmed on calls that were not tuned on, against a baseline.")).to_be_visible()
    page.wait_for_function("() => document.querySelector('[data-side=after] audio').duration > 5")
    assert window()["value"] == MISTUNED_MS
    page.get_by_role("link", name="Apply…").click()
    page.get_by_role("button", name="Apply to the live profile").click()
    page.wait_for_url(lambda url: "/apply/" not in url)

    assert window()["source"] == "line"
    assert window()["value"] <= 1500
