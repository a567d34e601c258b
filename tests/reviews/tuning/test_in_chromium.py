"""From a mistuned profile through Tune to an applied draft, on a real `voicelab up`."""

from playwright.sync_api import expect

RUN_TIMEOUT_MS = 360_000
LINE = "+12025550122"


def test_a_mistuned_line_is_tuned_and_a_person_applies_the_draft(lab, lab_page):
    def window():
        return lab.api.get("/api/resolve/", params={"line": LINE}).json()["settings"]["end_silence_ms"]

    page, settings = lab_page, {"end_silence_ms": 3200, "max_reply_tokens": 16, "temperature": 0}
    profile = lab.api.post("/api/profiles/", json={"scope": "line", "target": LINE, "settings": settings}).json()
    page.goto(f"/lab/profiles/{profile['id']}/")
    page.get_by_role("link", name="Tune…").click()
    page.fill("[name=max_calls]", "2")
    page.get_by_role("button", name="Tune", exact=True).click()

    expect(page.locator("#run-status")).not_to_contain_text("Running", timeout=RUN_TIMEOUT_MS)
    expect(page.locator("#run-status")).to_have_text("Done: 2 of at most 2 calls")
    page.wait_for_function("() => document.querySelector('[data-side=after] audio').duration > 5")
    assert window()["value"] == 3200
    page.get_by_role("link", name="Apply…").click()
    page.get_by_role("button", name="Apply to the live profile").click()
    page.wait_for_url(lambda url: "/apply/" not in url)

    assert window()["source"] == "line"
    assert window()["value"] <= 1500
