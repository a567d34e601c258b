from playwright.sync_api import expect

from voicelab.profiles.drafts import change_draft, create_draft
from voicelab.profiles.editing import put_profile
from voicelab.profiles.models import Draft, Membership, Profile

LINE = "+14155550100"


def test_a_draft_is_edited_with_a_live_preview_then_applied_and_undone(live_page, workspace):
    Membership.objects.update(role="administrator")
    put_profile(workspace, "workspace", "", {"end_silence_ms": 900})
    put_profile(workspace, "line", LINE, {"end_silence_ms": 2500})
    page = live_page
    page.goto("/admin/profiles/draft/add/")
    silence = page.locator("#control-end_silence_ms")
    expect(silence).to_contain_text("Inherited · Workspace")

    page.get_by_label("End-of-speech silence").fill("300")
    expect(silence).to_contain_text("Replaces 900 ms · Workspace")
    silence.get_by_role("button").click()
    expect(page.get_by_label("End-of-speech silence")).to_have_value("900")

    page.get_by_label("Engine", exact=True).select_option("gemini_live")
    page.get_by_label("Speed").fill("1.2")
    expect(page.locator("#control-speed")).to_contain_text("Speak at about 120% of your normal pace.+40 characters")
    expect(page.get_by_label("Speech needed to interrupt")).to_be_hidden()
    expect(page.get_by_label("Reply length")).to_have_value("1024")
    page.get_by_role("button", name="Reset engine").click()
    expect(page.locator("#control-speed .lab-badge")).to_have_text("Engine")

    page.get_by_label("Goal", exact=True).fill("Sell <b>bells</b>. Reply in Hindi.")
    expect(page.locator("#rendered-instructions")).to_contain_text("Sell <b>bells</b>.")
    expect(page.locator("[data-block=goal]")).to_contain_text("34 / 600")
    expect(page.locator("#control-goal")).to_contain_text("has a language rule")

    page.get_by_label("End-of-speech silence").fill("400")
    page.get_by_role("button", name="Apply…").click()
    expect(page.get_by_text("has not been tested")).to_be_visible()
    expect(page.get_by_text("End-of-speech silence stays 2500 ms")).to_be_visible()
    page.get_by_role("button", name="Apply to the live profile").click()
    expect(page.get_by_text("New calls use it now")).to_be_visible()
    applied = {"end_silence_ms": 400, "speed": 1.2, "goal": "Sell <b>bells</b>. Reply in Hindi."}
    assert Profile.objects.get(scope="default").settings == applied

    page.get_by_role("button", name="Undo this change").click()
    expect(page.get_by_text("is undone")).to_be_visible()
    assert Profile.objects.get(scope="default").settings == {}


def test_saving_a_stale_page_keeps_other_edits_and_pins_no_inherited_value(workspace, operator, signed_in):
    draft = create_draft(workspace)
    change_draft(draft, {"speed": 1.2})
    stale = {"speed": "1.0", "end_silence_ms": "700", "greeting": "", "edited": ["", "greeting"], "then": "call"}

    response = signed_in(operator).post(draft.get_absolute_url(), stale)

    assert Draft.objects.get().settings == {"speed": 1.2, "greeting": ""}
    assert response.url == f"/lab/place-call/?draft={draft.pk}"


def test_without_the_script_the_inputs_that_differ_are_saved(operator, signed_in):
    form = {"scope": "line", "number": "415 555 0100", "end_silence_ms": "300", "speed": "1.0", "early_start": "true"}

    signed_in(operator).post("/lab/drafts/new/", form)

    assert Draft.objects.values_list("target", "settings").get() == (LINE, {"end_silence_ms": 300})


def test_a_bad_value_saves_nothing_and_keeps_what_was_typed(operator, signed_in):
    page = signed_in(operator).post("/lab/drafts/new/", {"end_silence_ms": "9", "goal": "Sell bells."}).text

    assert "end_silence_ms must be a whole number from 100 to 5000 ms, not 9." in page
    assert "Sell bells.</textarea>" in page
    assert not Draft.objects.exists()


def test_applying_from_a_stale_page_is_refused_and_shows_what_changed(workspace, administrator, signed_in):
    draft = create_draft(workspace, settings={"speed": 1.2})
    put_profile(workspace, "default", "", {"speed": 0.8})

    page = signed_in(administrator).post(f"/lab/drafts/{draft.pk}/apply/", {"draft_revision": 1, "profile_revision": 0})

    assert page.status_code == 409
    assert "Speed: inherited → 0.8" in page.text
    assert Profile.objects.get().settings == {"speed": 0.8}


def test_a_live_control_is_reset_from_its_profiles_page(workspace, administrator, signed_in):
    profile = put_profile(workspace, "line", LINE, {"speed": 0.8, "greeting": ""})

    signed_in(administrator).post(profile.get_absolute_url(), {"reset": "greeting"})

    assert Profile.objects.get().settings == {"speed": 0.8}


def test_who_gets_what_names_the_winning_layer_and_those_that_it_beats(workspace, operator, signed_in):
    put_profile(workspace, "purpose", "sales", {"end_silence_ms": 700})
    put_profile(workspace, "line", LINE, {"end_silence_ms": 2500})
    client = signed_in(operator)

    page = client.get("/lab/who-gets-what/", {"purpose": "sales", "line": LINE}).text

    assert f"Line {LINE}<br>" in page
    assert "over Sales purpose: 700 ms" in page
    assert "is not a phone number" in client.get("/lab/who-gets-what/", {"contact": "12"}).text
