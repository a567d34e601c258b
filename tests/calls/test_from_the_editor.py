"""A call placed from the draft editor in Chromium, on a real `voicelab up`. The tutorial's test goes on from there."""

from playwright.sync_api import expect

CALL_TIMEOUT_MS = 240_000


def test_a_scenario_typed_in_is_called_with_what_the_editor_holds_and_its_stages_show_live(lab, lab_page):
    page = lab_page
    page.goto("/admin/calls/scenario/add/")
    page.fill("[name=name]", "card-question")
    page.get_by_text("Add another Step").click()
    page.fill("[name=steps-0-text]", "Do you take credit cards?")
    page.click("[name=_save]")
    expect(page.get_by_text("was added successfully")).to_be_visible()

    page.goto("/lab/drafts/new/?scope=line&target=%2B12025550111")
    page.fill("input[name=max_reply_tokens]", "12")
    page.get_by_role("button", name="Place a test call").click()
    page.select_option("[name=scenario]", "card-question")
    page.get_by_role("button", name="Place the call").click()

    expect(page.locator("#stages [data-stage=writing]")).to_be_visible(timeout=CALL_TIMEOUT_MS)
    expect(page.locator("[data-figure=median]")).to_be_visible(timeout=CALL_TIMEOUT_MS)
    call = lab.api.get(f"/api/calls/{page.url.split('/')[-2]}/").json()
    assert call["snapshot"]["settings"]["max_reply_tokens"] == {"value": 12, "source": "draft"}
