"""Chromium speaks into a fake microphone, and the real models hear it and speak back."""

import json
import re
import threading

import pytest
import soundfile
from playwright.sync_api import expect

from calls.assistant.models import Upload, VoiceTurn
from calls.models import Call
from calls.record.events import AgentSaid, ReplyTimed, TalkedOver
from calls.record.records import events_of
from calls.talk.traces import read_traces
from calls.vendors.models import VendorAccount
from reviews.listening import listen
from tests.calls.assistant.stand_ins import calls
from tests.calls.talk.using import expect_line, hold_to_talk, open_talk
from tests.calls.vendors.stand_ins import API_KEY, STAND_INS, trust_stand_ins
from tests.support.lockstep import tone
from tests.support.threads import in_thread
from tests.support.waiting import wait_until
from voicelab.directory.models import Contact
from voicelab.profiles.drafts import create_draft

LONG_GREETING = "Welcome to the clinic, where we are open on every day of the week from early until late. " * 4


@pytest.fixture
def browser_flags(fake_microphone):
    return fake_microphone


def downloaded_traces(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.suggested_filename == "voice-latency.json"
    return download.value.path()


def test_a_call_is_held_interrupted_answered_and_recorded_as_it_was_played(scripted, live_page, workspace):
    page = live_page
    draft = create_draft(workspace, name="Chatty", settings={"greeting": LONG_GREETING, "interrupt_min_ms": 300})
    scripted.answers = [["Your dog is called Biscuit."] for _ in range(50)]
    open_talk(page, f"?draft={draft.pk}")
    page.get_by_role("button", name="Profiler").click()

    # Muted from the start, or the microphone's file might speak before the greeting does.
    page.evaluate("['call', 'mute'].forEach((id) => document.getElementById(id).click())")
    expect_line(page, "Speaking", "busy")
    page.get_by_role("button", name="Mute").click()
    expect(page.locator("#log .voice").first).to_contain_text("Interrupted")
    wait_until(lambda: any(asked.get("max_tokens") != 1 for asked in scripted.requests), "the model to be asked")
    page.get_by_role("button", name="Mute").click()
    expect(page.locator("#log")).to_contain_text("Answered after")
    expect(page.locator("#profile .waterfall li")).to_have_count(10)
    page.get_by_role("button", name="Hang up").click()

    call = wait_until(Call.objects.exclude(status="running").first, "the call to be closed")
    expect(page.get_by_role("link", name="Open its review")).to_have_attribute("href", f"/lab/live/{call.pk}/")
    assert (call.status, call.source, call.draft, call.placed_by.username) == ("done", "browser", draft, "operator")
    events = events_of(call)
    greeting = next(event for event in events if isinstance(event, AgentSaid))
    assert greeting.cut_off
    assert any(isinstance(event, TalkedOver) and event.stop_s for event in events)
    # The engine's account comes from the page's reports, and must match what the recording holds.
    voice, rate = soundfile.read(call.recording.path)
    sounding_s = voice[:, 1].nonzero()[0] / rate
    reply = next(event for event in events if isinstance(event, ReplyTimed) and event.caller_end_s)
    assert sounding_s[sounding_s >= reply.at_s - 0.1][0] == pytest.approx(reply.at_s, abs=0.02)
    assert listen(call.recording.path).overlaps


@pytest.mark.parametrize("engine", STAND_INS)
def test_a_vendors_call_is_held_once_its_cost_is_accepted(live_page, workspace, engine, monkeypatch, tmp_path):
    page, addresses = live_page, []
    trust_stand_ins(monkeypatch, tmp_path)
    ada = Contact.objects.create(workspace=workspace, name="Ada", number="+14155550101")
    page.on("request", lambda request: addresses.append(request.url))
    page.on("websocket", lambda socket: addresses.append(socket.url))

    with in_thread(STAND_INS[engine](*[("By the station.", tone(0.5))] * 100)) as address:
        VendorAccount.objects.create(workspace=workspace, vendor=engine, api_key=API_KEY, address=address)
        open_talk(page, f"?draft={create_draft(workspace, settings={'engine': engine, 'greeting': ''}).pk}")
        page.locator(".setup summary").click()
        page.get_by_label("Speak as a contact").fill(ada.number)
        page.locator(".setup summary").click()
        page.get_by_role("button", name="Call", exact=True).click()
        expect(page.locator("#log")).to_contain_text("This call will likely cost $0.90")
        assert not Call.objects.exists()
        expect(page.get_by_label("Private")).to_be_enabled()

        page.get_by_role("button", name="Accept and call").click()
        expect(page.locator("#log")).to_contain_text("Answered after")
        expect(page.get_by_label("Private")).to_be_disabled()
        page.get_by_role("button", name="Hang up").click()
        call = wait_until(Call.objects.exclude(status="running").first, "the call to be closed")

    expect(page.get_by_role("link", name="Open its review")).to_be_visible()
    expect(page.get_by_label("Private")).to_be_disabled()
    assert (call.status, call.engine, call.contact, call.likely_cost) == ("done", engine, ada, pytest.approx(0.9))
    assert call.output_audio_tokens > 0
    assert [address for address in addresses if "4155550101" in address] == []


def test_a_held_turn_is_answered_aloud_then_archived_timed_and_profiled(scripted, live_page):
    page, requests = live_page, []
    first_sound = threading.Event()
    scripted.answers = [
        calls("search_knowledge", {"query": "dog"}),
        ["Biscuit, ", "of course. ", first_sound, "Good dog"],
    ]
    open_talk(page)
    page.on("request", lambda request: request.method == "POST" and requests.append(request))
    page.get_by_role("button", name="Profiler").click()

    hold_to_talk(page, 2.5)
    expect(page.locator("#log .you")).to_contain_text(re.compile("wait|stop|what|name|dog", re.IGNORECASE))
    # The reply is spoken and timed while the model is still writing it.
    page.get_by_text("First sound after").click()
    assert not Upload.objects.filter(kind="archive").exists()
    first_sound.set()
    expect_line(page, "Ready", "idle")

    spoken = [request.post_data_json["text"] for request in requests if request.url.endswith("/speech/")]
    assert spoken[-3:] == ["Biscuit,", "of course.", "Good dog"]
    archive = wait_until(Upload.objects.filter(kind="archive").first, "the archive copy")
    copies = [soundfile.info(upload.file.path) for upload in (archive.archive_of, archive)]
    assert [copy.samplerate for copy in copies] == [16_000, 48_000]
    assert copies[0].duration == pytest.approx(copies[1].duration, abs=0.01)

    timeline = VoiceTurn.objects.get().timeline
    (take,) = timeline["client"]["uploads"]
    assert 0 < take["server_s"] <= take["seconds"] <= timeline["client"]["before"]["speech_end_s"]
    expect(page.locator("#log .waterfall")).to_contain_text("Transcription")

    path = downloaded_traces(page)
    (written,) = json.loads(path.read_text())
    with path.open("rb") as file:
        (trace,) = read_traces("ours", file)
    assert written["status"] == "complete"
    assert trace.stages_ms() == pytest.approx([stage["ms"] for stage in written["summary"]["stages"]])
    assert written["summary"]["totalMs"] == pytest.approx(timeline["figures"]["total_s"] * 1000, abs=2)
    assert next(mark.detail for mark in trace.marks if mark.name == "stt_result")["stt"] > 0
    assert page.locator("#log .you").inner_text() not in path.read_text()
    assert "Biscuit" not in path.read_text()

    page.locator(".setup summary").click()
    page.get_by_role("link", name="Voice turns").click()
    expect(page.get_by_role("heading", name="First sound after")).to_have_count(1)
