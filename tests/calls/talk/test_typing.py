"""The Talk page without a microphone."""

import threading
from pathlib import Path

import pytest
from django.conf import settings
from django.db import connection
from playwright.sync_api import expect

from calls.assistant.models import Conversation, Upload
from tests.calls.assistant.stand_ins import thinks
from tests.calls.talk.using import attach_photo, choose, excuse, expect_line, open_talk, say_by_typing
from tests.support.browser import PHONE
from voicelab.directory.models import Contact
from voicelab.workspaces.founding import add_member
from voicelab.workspaces.models import Workspace

pytestmark = pytest.mark.usefixtures("model_server")


@pytest.fixture
def browser_flags():
    return [
        "--use-fake-device-for-media-stream",
        "--deny-permission-prompts",
        "--host-resolver-rules=MAP lab.test 127.0.0.1",
    ]


def test_a_typed_conversation_shows_its_stages_keeps_its_photo_and_survives_a_reload(scripted, live_page):
    page = live_page
    thought, wrote = threading.Event(), threading.Event()
    scripted.answers = [[thinks("Let me see."), thought, "<b>Noise</b>", wrote, ", I think."], ["Yes."], ["A summary."]]
    page.set_viewport_size(PHONE)
    open_talk(page)

    attach_photo(page)
    say_by_typing(page, "What is <i>this</i>?")
    expect_line(page, "Thinking 11 characters", "busy")
    thought.set()
    expect_line(page, "Writing 12 characters", "busy")
    wrote.set()
    expect_line(page, "Ready", "idle")
    assert "data:image/png" in scripted.last_prompt

    uploads = []
    page.on("request", lambda request: request.resource_type == "xhr" and uploads.append(request.url))
    attach_photo(page)
    say_by_typing(page, "The same again?")
    expect(page.locator("#log .voice").last).to_have_text("Yes.")
    expect_line(page, "Ready", "idle")
    assert (uploads, Upload.objects.count()) == ([], 1)

    page.get_by_role("button", name="Compact now").click()
    expect(page.locator("#compaction-note")).to_contain_text("Compacted on request by operator")
    page.reload()
    expect(page.locator("#log > li")).to_have_text(
        ["What is <i>this</i>?", "<b>Noise</b>, I think.", "The same again?", "Yes."]
    )
    expect(page.locator("#compaction-note")).to_contain_text("Compacted on request by operator")
    expect(page.get_by_role("button", name="Hold to talk")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_private_turn_reaches_the_watch_and_leaves_no_trace(scripted, live_page, open_page, live_url, writer, caplog):
    page, watch = live_page, open_page(base_url=live_url, viewport={"width": 184, "height": 224})
    watch.context.add_cookies(page.context.cookies())
    watch.goto("/lab/watch/")
    expect_line(watch, "Open Talk on your phone", "idle")
    seen = threading.Event()
    scripted.answers = [["Quokkas, noted.", seen]]
    open_talk(page)
    mirrored = []
    page.on("request", lambda request: request.url.endswith("/line/") and mirrored.append(request.post_data))

    choose(page, "Private")
    page.get_by_role("button", name="Call", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be private")
    say_by_typing(page, "My secret is quokkas.")
    expect_line(watch, "Writing 15 characters", "busy")
    seen.set()
    expect_line(watch, "Ready", "idle")

    writer()
    assert page.url.endswith("/lab/talk/")
    assert not Conversation.objects.exists()
    files = [path for path in Path(settings.VOICELAB_HOME).rglob("*") if path.is_file()]
    assert connection.vendor != "sqlite" or Path(connection.settings_dict["NAME"]) in files
    assert [path for path in files if b"uokka" in path.read_bytes()] == []
    assert "uokka" not in caplog.text + "".join(mirrored)
    assert "uokka" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")

    page.reload()
    expect(page.locator(".welcome")).to_contain_text("Nothing of this conversation is stored", use_inner_text=True)
    page.locator(".setup summary").click()
    page.get_by_role("link", name="New conversation").click()
    expect(page.locator("#settings")).to_be_hidden()
    expect(page.locator("summary .when-private")).to_be_visible()
    say_by_typing(page, "Still between us?")
    expect(page.locator("#log .voice")).to_have_text("Noted.")
    assert not Conversation.objects.exists()

    watch.route("**/line/", lambda route: route.fulfill(json={**route.fetch().json(), "age_s": 40}))
    expect(watch.locator("#age")).to_have_text("The phone last spoke 40 s ago")
    watch.unroute_all(behavior="ignoreErrors")


def test_a_contact_is_picked_by_name_and_a_mistyped_one_is_not_created(scripted, live_page, workspace, operator):
    page, ada = live_page, Contact.objects.create(workspace=workspace, name="Ada Lovelace", number="+14155550101")
    Contact.objects.bulk_create(Contact(workspace=workspace, number=f"+120255501{n:02}") for n in range(30))
    open_talk(page)
    # The page keeps to its own workspace, whichever one the session is switched to meanwhile.
    other = Workspace.objects.create(name="Other")
    add_member(other, operator, "operator")
    page.request.get(f"/admin/profiles/contact/{Contact.objects.create(workspace=other, number=ada.number).pk}/change/")

    page.locator(".setup summary").click()
    page.get_by_label("Speak as a contact").fill("+14155550110")
    say_by_typing(page, "Hello")
    expect(page.get_by_role("alert")).to_contain_text("is not one contact of this workspace")
    page.get_by_label("Speak as a contact").fill("ada lovelace")
    expect(page.locator("#speaking-as")).to_have_text("As Ada Lovelace")
    page.get_by_role("textbox", name="Message").press("Enter")

    expect(page.locator("#log .voice")).to_have_text("Noted.")
    assert (Conversation.objects.get().contact, Contact.objects.count()) == (ada, 32)
    page.reload()
    expect(page.locator("#speaking-as")).to_have_text("As Ada Lovelace")


def test_what_cannot_work_is_explained_and_typing_still_does(scripted, live_page, live_url, settings, console_errors):
    page = live_page
    scripted.capabilities = {"tools": True, "images": False, "thinking": False}
    open_talk(page)
    expect(page.locator("#abilities .lab-badge")).to_have_text(
        ["Tools: supported", "Images: unsupported", "Thinking: unsupported"]
    )
    page.get_by_label("Attach a photo").click()
    expect(page.get_by_role("alert").last).to_contain_text("does not accept images")
    for number, button in enumerate(("Call", "Hold to talk"), 1):
        page.get_by_role("button", name=button, exact=True).click()
        expect(page.get_by_text("The microphone is blocked for this site")).to_have_count(number)

    settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, "lab.test"]
    insecure_url = live_url.replace("127.0.0.1", "lab.test")
    page.context.add_cookies([{**cookie, "domain": "lab.test"} for cookie in page.context.cookies()])
    page.goto(f"{insecure_url}/lab/talk/")
    expect(page.get_by_role("alert")).to_contain_text(
        f"only to pages on HTTPS or localhost, and this one is on {insecure_url}"
    )
    say_by_typing(page, "Hello")
    expect(page.locator("#log .voice")).to_have_text("Noted.")
    excuse(console_errors, "Cross-Origin-Opener-Policy")
