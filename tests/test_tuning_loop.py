"""The whole loop in Chromium, on a real `voicelab up` with real models and workers."""

import re

from playwright.sync_api import expect

CALL_TIMEOUT_MS = 240_000
LINE = "+12025550111"


def add_scenario(page, name, *steps):
    """Through the admin, as an operator would. Each step is (action, text, after_ms)."""
    page.goto("/admin/calls/scenario/add/")
    page.fill("[name=name]", name)
    for index, (action, text, after_ms) in enumerate(steps):
        page.get_by_text("Add another Step").click()
        page.select_option(f"[name=steps-{index}-action]", action)
        page.fill(f"[name=steps-{index}-text]", text)
        page.fill(f"[name=steps-{index}-after_ms]", str(after_ms))
    page.click("[name=_save]")
    expect(page.get_by_text("was added successfully")).to_be_visible()


def call_and_read_the_median_s(page):
    page.get_by_role("button", name="Place a test call").click()
    page.select_option("[name=scenario]", "card-question")
    page.get_by_role("button", name="Place the call").click()
    expect(page.locator("#stages [data-stage=writing]")).to_be_visible(timeout=CALL_TIMEOUT_MS)
    median = page.locator("[data-figure=median]")
    expect(median).to_be_visible(timeout=CALL_TIMEOUT_MS)
    return float(re.search(r"[\d.]+", median.inner_text())[0])


def test_an_operator_edits_calls_reads_changes_calls_again_and_applies(lab, lab_page):
    page = lab_page
    add_scenario(page, "card-question", ("say", "Do you take credit cards?", 0))
    lab.api.post("/api/profiles/", json={"scope": "line", "target": LINE, "settings": {"max_reply_tokens": 12}})
    page.goto(f"/lab/drafts/new/?scope=line&target={LINE.replace('+', '%2B')}")
    page.fill("input[name=end_silence_ms]", "4500")

    slow_s = call_and_read_the_median_s(page)
    page.locator("button[value=end_silence_ms]", has_text="Put in draft").click()
    page.wait_for_url("**/lab/drafts/**")
    editor, recommended_ms = page.url, int(page.input_value("input[name=end_silence_ms]"))
    quicker_s = call_and_read_the_median_s(page)
    page.goto(editor)
    page.get_by_role("button", name="Apply…").click()
    page.get_by_role("button", name="Apply to the live profile").click()
    page.wait_for_url(lambda url: "/apply/" not in url)

    assert recommended_ms <= 1000
    assert quicker_s < slow_s
    resolved = lab.api.get("/api/resolve/", params={"line": LINE}).json()["settings"]["end_silence_ms"]
    assert (resolved["value"], resolved["source"]) == (recommended_ms, "line")
