"""Throttled, offline and stopped-server runs. The page's clock is moved on, so no limit is waited out."""

import asyncio
import threading
from contextlib import ExitStack
from importlib import import_module

import pytest
from playwright.sync_api import expect

from tests.calls.talk.using import attach_photo, excuse, expect_line, open_talk, say_by_typing
from tests.support.servers import serve_asgi

pytestmark = pytest.mark.usefixtures("model_server")

TRICKLE_BYTES = 10_000


class NarrowLink:
    """Passes an upload on only as fast as the test allows. The browser hands all of it over at once, as on a phone."""

    def __init__(self):
        self.allowed_bytes = 0
        self.running = ExitStack()

    async def __call__(self, scope, receive, send):
        is_upload = b"x-upload-id" in dict(scope["headers"])
        await import_module("voicelab.asgi").application(scope, self.trickle(receive) if is_upload else receive, send)

    def trickle(self, receive):
        held, has_more, passed = b"", True, 0

        async def receive_slowly():
            nonlocal held, has_more, passed
            while has_more:
                message = await receive()
                held, has_more = held + message.get("body", b""), message.get("more_body", False)
            if not held:
                return await receive()
            while passed >= self.allowed_bytes:  # noqa: ASYNC110  The test raises it from another thread.
                await asyncio.sleep(0.01)
            part, held, passed = (
                held[: self.allowed_bytes - passed],
                held[self.allowed_bytes - passed :],
                self.allowed_bytes,
            )
            return {"type": "http.request", "body": part, "more_body": bool(held)}

        return receive_slowly


@pytest.fixture
def link():
    link = NarrowLink()
    with link.running:
        yield link


@pytest.fixture
def live_url(transactional_db, link):
    return link.running.enter_context(serve_asgi(link, interface="asgi3"))


@pytest.fixture
def page(scripted, live_page):
    live_page.clock.install()
    open_talk(live_page)
    return live_page


def test_a_slow_upload_that_moves_is_never_stalled_and_one_that_stops_is(page, scripted, link, console_errors):
    page.evaluate("""() => {
      const line = document.getElementById("line");
      window.tones = new Set();
      new MutationObserver(() => tones.add(line.dataset.tone)).observe(line, { attributes: true });
    }""")
    link.allowed_bytes = TRICKLE_BYTES
    attach_photo(page, side_px=200)
    say_by_typing(page, "What is this?")

    # Far more than the 15 s limit of an upload passes.
    for sent_kb in range(10, 60, 10):
        expect_line(page, f"Sending a photo {sent_kb} kB of 121 kB", "busy")
        link.allowed_bytes += TRICKLE_BYTES
        page.clock.fast_forward(5000)
    expect_line(page, "60 kB of 121 kB", "busy")
    expect(page.locator("#line")).to_contain_text("kB/s")
    assert "trouble" not in page.evaluate("[...tones]")

    page.clock.fast_forward(16_000)
    expect_line(page, "The server answers, but the link is not carrying bytes", "trouble")
    page.get_by_role("button", name="Stop").click()
    link.allowed_bytes = 1_000_000
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#log .voice")).to_have_text("Noted.")
    assert "data:image/png" in scripted.last_prompt
    expect_line(page, "Ready", "idle")
    excuse(console_errors, "/ws/stages/")


def test_offline_a_silent_model_an_outage_and_a_stopped_server_are_told_apart(page, scripted, link, console_errors):
    started = threading.Event()
    scripted.answers = [[started, "Here I am."]]

    page.context.set_offline(True)
    say_by_typing(page, "Are you there?")
    expect_line(page, "No network", "trouble")
    page.context.set_offline(False)
    expect_line(page, "Waiting for the model", "busy")

    page.clock.fast_forward(21_000)
    expect_line(page, "The server answers, but the model has not started", "trouble")
    started.set()
    expect(page.locator("#log .voice")).to_have_text("Here I am.")
    expect_line(page, "Ready", "idle")
    assert len(scripted.requests) == 1

    page.route("**/api/chat/", lambda route: route.fulfill(status=503, json={"detail": "The database is away."}))
    say_by_typing(page, "Still there?")
    expect_line(page, "The server answers, but its database, broker or disk does not", "trouble")
    page.unroute("**/api/chat/")
    expect(page.locator("#log .voice").last).to_have_text("Noted.")
    expect_line(page, "Ready", "idle")

    link.running.close()
    say_by_typing(page, "And now?")
    expect_line(page, "The server does not answer", "trouble")
    page.get_by_role("button", name="Stop").click()
    expect_line(page, "Ready", "idle")
    page.close()
    excuse(console_errors, "ERR_INTERNET_DISCONNECTED", "ERR_CONNECTION_REFUSED", "503", "/ws/stages/")
