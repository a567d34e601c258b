import csv
import json
import re

import pytest
from asgiref.sync import async_to_sync
from django.urls import reverse
from playwright.sync_api import expect

from calls.models import Call
from calls.record.events import AgentSaid
from reviews.lifecycle.backlog import write_review
from reviews.models import PendingReview, Review
from tests.reviews import sample_call
from tests.reviews.stored import finished_call, reviewed_call
from tests.support.browser import PHONE
from voicelab.profiles.models import Draft
from voicelab.web import panels
from voicelab.workspaces.founding import add_member
from voicelab.workspaces.models import Role, Workspace

LIST = "admin:calls_call_changelist"


def test_an_operator_waits_for_a_review_plays_it_relabels_and_puts_its_change_in_a_draft(live_page, workspace):
    page, call = live_page, finished_call(workspace)
    page.goto(call.get_absolute_url())
    expect(page.get_by_text("The review will appear here")).to_be_visible()
    PendingReview.objects.update(timing_only=True)
    write_review(call.pk)

    page.locator("[data-code=slow_reply] button").click()
    page.wait_for_function("() => document.querySelector('audio').currentTime > 8.1")
    assert page.evaluate("document.querySelector('audio').played.start(0)") == pytest.approx(8, abs=0.2)

    page.get_by_text("Relabel").click()
    page.get_by_role("button", name="As interruption").click()
    expect(page.locator("[data-figure=ignored] b")).to_have_text("1")

    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    page.get_by_role("button", name="Put in draft").first.click()
    page.wait_for_url(re.compile("draft"))
    assert Draft.objects.get().settings == {"end_silence_ms": 500}


def test_a_review_is_played_stepped_and_zoomed_from_the_keyboard(live_page, workspace):
    page, call = live_page, finished_call(workspace)
    PendingReview.objects.update(timing_only=True)
    write_review(call.pk)
    page.set_viewport_size(PHONE)
    page.goto(call.get_absolute_url())
    page.get_by_text("Relabel").click()
    page.get_by_role("button", name="As interruption").click()
    expect(page.locator("[data-figure=ignored] b")).to_have_text("1")
    findings = call.reviews.get(is_latest=True).read_report().findings
    moments_s = sorted(each.at_s for each in findings if each.at_s is not None)
    expect(page.locator("[data-shown]")).to_have_text("Whole call")
    expect(page.locator(".chart-legend").first).to_contain_text("Agent")

    for key, at_s in zip("nnp", (moments_s[0], moments_s[1], moments_s[0]), strict=True):
        page.keyboard.press(key)
        assert float(page.locator(".review-finding:focus [data-seek]").get_attribute("data-seek")) == at_s
    expect(page.locator("[data-play]")).to_have_attribute("aria-label", "Pause")
    page.keyboard.press("Space")
    expect(page.locator("[data-play]")).to_have_attribute("aria-label", "Play")

    whole_px = page.locator("[data-wave]").bounding_box()["width"]
    page.keyboard.press("+")
    assert page.locator("[data-wave]").bounding_box()["width"] == pytest.approx(2 * whole_px, abs=1)
    expect(page.locator("[data-shown]")).to_contain_text("scroll for the rest")


def test_many_files_are_uploaded_at_once_and_each_is_accounted_for(live_page):
    caller, voice = sample_call.tracks().T
    files = {
        "a.wav": sample_call.wav(),
        "a.json": json.dumps(sample_call.vapi()).encode(),
        "b-caller.wav": sample_call.wav(caller),
        "b-voice.wav": sample_call.wav(voice),
        "copy of a.wav": sample_call.wav(),
        "<i>bad.mp3": b"not audio",
        "call_retell_0001-stereo.wav": sample_call.wav(sample_call.tracks() / 2),
        "calls.json": json.dumps([sample_call.retell()]).encode(),
    }
    live_page.goto(reverse("reviews:upload"))

    live_page.set_input_files(
        "[name=files]", [{"name": name, "mimeType": "audio/wav", "buffer": data} for name, data in files.items()]
    )
    live_page.get_by_role("button", name="Import and review").click()

    expect(live_page.locator("[data-status]")).to_have_text("3 imported, 1 not imported")
    expect(live_page.locator("[data-list] .lab-badge")).to_have_text(
        ["imported", "imported", "imported", "already here", "not imported"]
    )
    expect(live_page.get_by_text("<i>bad.mp3: it is not audio")).to_be_visible()
    assert {call.label: call.snapshot["platform"] for call in Call.objects.all()} == {
        "a.wav": "vapi",
        "b-caller.wav": None,
        "call_retell_0001-stereo.wav": "retell",
    }


def test_a_folder_of_calls_is_imported_and_importing_it_again_says_what_was_added(live_page, tmp_path):
    def import_folder():
        live_page.goto(reverse("reviews:upload"))
        live_page.set_input_files("[webkitdirectory]", tmp_path / "calls")
        live_page.get_by_role("button", name="Import and review").click()
        return live_page.locator("[data-status]")

    for name, level in (("monday", 1), ("tuesday", 0.5)):
        (tmp_path / "calls" / name).mkdir(parents=True)
        (tmp_path / "calls" / name / "recording.wav").write_bytes(sample_call.wav(sample_call.tracks() * level))
        (tmp_path / "calls" / name / "notes.txt").write_text("Not a recording")
    expect(import_folder()).to_have_text("2 imported")

    (tmp_path / "calls" / "tuesday" / "call.json").write_text(json.dumps(sample_call.vapi()))

    expect(import_folder()).to_have_text("1 updated, 1 already here")
    expect(live_page.locator("[data-list] li", has_text="export added")).to_contain_text("calls/tuesday/recording.wav")


@pytest.fixture
def signed_in(client, operator):
    client.force_login(operator)
    return client


def test_words_and_names_stay_text_and_other_apps_add_panels(signed_in, workspace, monkeypatch):
    call = reviewed_call(workspace, label="<b>x</b>", events=[AgentSaid(at_s=6, text="<script>alert(1)</script>")])
    monkeypatch.setitem(panels._renderers, Review, [lambda request, review: f"Panel for {review.call_id}"])

    html = signed_in.get(call.get_absolute_url()).text

    assert "&lt;script&gt;alert(1)" in html
    assert "<b>x</b>" not in html
    assert f"Panel for {call.pk}" in html


def test_an_older_review_can_still_be_read_but_not_acted_on(signed_in, workspace):
    call = reviewed_call(workspace)
    Review.objects.update(rules_version=0)
    signed_in.post(reverse("reviews:again", args=[call.pk]))
    write_review(call.pk)

    older = signed_in.get(f"{call.get_absolute_url()}?rules=0").text

    assert "made under version 0" in older
    assert "Put in draft" not in older
    assert "Put in draft" in signed_in.get(call.get_absolute_url()).text


def test_a_viewer_reads_but_changes_nothing_and_a_stranger_sees_nothing(client, workspace, django_user_model):
    call, viewer = reviewed_call(workspace), django_user_model.objects.create_user("viewer")
    hidden = reviewed_call(Workspace.objects.create(name="Other"), label="Their call")
    add_member(workspace, viewer, Role.VIEWER)
    client.force_login(viewer)

    assert "Put in draft" not in client.get(call.get_absolute_url()).text
    assert client.post(reverse("reviews:to_draft", args=[call.pk, 0]), {"key": "end_silence_ms"}).status_code == 403
    assert client.get(hidden.get_absolute_url()).status_code == 404
    assert "Their call" not in client.get(reverse(LIST)).text


def test_the_list_filters_by_finding_and_exports_safe_csv(signed_in, workspace):
    slow = reviewed_call(workspace, label="=cmd()")
    reviewed_call(workspace, label="Unreadable", audio=b"not audio", events=[])
    filtered = f"{reverse(LIST)}?code=slow_reply"

    listed = signed_in.get(filtered).text
    everything = {"action": "export_csv", "select_across": 1, "_selected_action": [0], "index": 0}
    export = signed_in.post(reverse(LIST), everything)

    async def body():
        return b"".join([chunk async for chunk in export])

    unscored, row = csv.DictReader(async_to_sync(body)().decode("utf-8-sig").splitlines())
    assert slow.get_absolute_url() in listed
    assert "Unreadable" not in listed
    assert (row["call"], row["label"], row["slow_replies"]) == (str(slow.pk), "'=cmd()", "1")
    assert (row["false_stops"], unscored["false_stops"]) == ("0", "")
