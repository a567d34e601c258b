import re

from bs4 import BeautifulSoup
from playwright.sync_api import expect

from voicelab.directory.models import Line
from voicelab.profiles.drafts import change_draft, create_draft
from voicelab.profiles.editing import put_profile
from voicelab.profiles.models import Change, Draft, Profile
from voicelab.workspaces.models import Membership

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


def form_on(page, **typed):
    """What a browser would post from the editor, with these inputs touched."""
    form = BeautifulSoup(page.text, "html.parser").select_one("#draft-editor")
    inputs = {tag["name"]: tag.get("value", "") for tag in form.select("input[name]")}
    chosen = {tag.parent["name"]: tag["value"] for tag in form.select("option[selected]")}
    return {**inputs, **chosen, **typed, "edited": ["", *typed]}


def test_saving_in_a_second_tab_keeps_the_name_and_aim_set_in_the_first(workspace, operator, signed_in):
    client, url = signed_in(operator), create_draft(workspace, name="Slower").get_absolute_url()
    first, second = client.get(url), client.get(url)

    client.post(url, form_on(first, name="For Asha", scope="contact", number="+14155550123"))
    client.post(url, form_on(second, speed="0.8"))

    saved = Draft.objects.values_list("name", "scope", "target", "settings").get()
    assert saved == ("For Asha", "contact", "+14155550123", {"speed": 0.8})
    client.post(url, form_on(client.get(url), scope="default"))
    assert Draft.objects.get().scope == "default"


def test_a_draft_reads_applied_only_while_its_values_are_live(workspace, administrator, signed_in, admin_api):
    client, draft = signed_in(administrator), create_draft(workspace, settings={"speed": 1.2})

    def reads_applied():
        pages = (client.get(url).text for url in (draft.get_absolute_url(), "/admin/profiles/draft/"))
        badges = [bool(re.search(r">\s*Applied\s*</span", page)) for page in pages]
        return {*badges, admin_api.get(f"/api/drafts/{draft.pk}/").json()["is_applied"]}

    admin_api.post(f"/api/drafts/{draft.pk}/apply/")
    assert reads_applied() == {True}
    client.post(Profile.objects.get().get_absolute_url(), {"reset": "speed"})
    assert reads_applied() == {False}
    client.post(Change.objects.first().get_absolute_url())
    assert reads_applied() == {True}


def test_without_the_script_the_inputs_that_differ_are_saved(workspace, operator, signed_in):
    Line.objects.create(workspace=workspace, number=LINE)
    form = {"scope": "line", "number": "415 555 0100", "end_silence_ms": "300", "speed": "1.0", "early_start": "true"}

    signed_in(operator).post("/lab/drafts/new/", form)

    assert Draft.objects.values_list("target", "settings").get() == (LINE, {"end_silence_ms": 300})


def test_a_bad_value_saves_nothing_and_keeps_what_was_typed(operator, signed_in):
    page = signed_in(operator).post("/lab/drafts/new/", {"end_silence_ms": "9", "goal": "Sell bells."}).text

    assert "End-of-speech silence must be a whole number from 100 to 5000 ms, not 9." in page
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
