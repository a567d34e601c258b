"""The Talk page behind a relay that really breaks. The page's clock is moved on, so no silence is waited out."""

import threading

import pytest
from playwright.sync_api import expect

from calls.assistant.models import TurnRecord
from tests.calls.talk.bad_link import BadLink
from tests.calls.talk.using import choose, excuse, expect_line, hold_to_talk, open_talk, say_by_typing
from tests.support.waiting import wait_until

pytestmark = pytest.mark.usefixtures("model_server")

CHAT = "/api/chat/"


@pytest.fixture
def browser_flags(fake_microphone):
    return fake_microphone


@pytest.fixture
def link(live_url):
    with BadLink(live_url).relaying() as link:
        yield link


@pytest.fixture
def page(scripted, live_page, link, console_errors):
    live_page.clock.install()
    open_talk(live_page, origin=link.url)
    yield live_page
    live_page.close()
    excuse(console_errors, "net::ERR_", "/ws/")


def history_sent(scripted):
    return [message["content"] for message in scripted.requests[-1]["messages"][1:]]


def pass_time_until(page, locator, text):
    def shows_it():
        page.clock.fast_forward(11_000)
        page.wait_for_timeout(300)
        return text in locator.inner_text()

    wait_until(shows_it, f"the page to show {text!r}")


@pytest.mark.parametrize("is_private", [False, True], ids=["stored", "private"])
def test_a_reply_is_shown_whole_and_once_however_its_connection_fails(page, link, scripted, is_private):
    replies = page.locator("#log .voice")
    if is_private:
        choose(page, "Private")

    scripted.answers = [["At nine."]]
    link.lose_answer(CHAT, reset_at='"done"')
    say_by_typing(page, "When?")
    expect(replies).to_have_text(["At nine."])

    scripted.answers = [["By the", goes_on := threading.Event(), " station."]]
    went_silent = link.lose_answer(CHAT, at="station")
    say_by_typing(page, "Where?")
    expect(replies.last).to_have_text("By the")
    goes_on.set()
    wait_until(went_silent.is_set, "the link to go silent")
    pass_time_until(page, replies.last, "By the station.")
    expect_line(page, "Ready", "idle")
    assert len(scripted.requests) == 2

    # A reset stops the model, which then answers in other words.
    scripted.answers = [["It costs", goes_on := threading.Event(), " about", threading.Event()], ["Ten ", "dollars."]]
    link.lose_answer(CHAT, at="about", reset_at="about")
    say_by_typing(page, "How much?")
    expect(replies.last).to_have_text("It costs")
    goes_on.set()
    expect(replies.last).to_have_text("Ten dollars.")
    expect_line(page, "Ready", "idle")

    say_by_typing(page, "Thanks.")
    said = ["When?", "At nine.", "Where?", "By the station.", "How much?", "Ten dollars.", "Thanks.", "Noted."]
    expect(page.locator("#log > li")).to_have_text(said)
    assert history_sent(scripted) == said[:-1]
    assert history_sent(scripted)[:5] == [message["content"] for message in scripted.requests[-2]["messages"][1:]]
    expect_line(page, "Ready", "idle")
    if not is_private:
        page.reload()
        expect(page.locator("#log > li")).to_have_text(said)


def test_a_reply_that_always_breaks_is_given_up_and_marked_as_unfinished(page, scripted):
    first_words = '{"type": "text", "text": "It costs", "clauses": []}\n'
    page.route(f"**{CHAT}", lambda route: route.fulfill(body=first_words))
    say_by_typing(page, "How much?")
    pass_time_until(page, page.locator("#log"), "kept breaking")
    expect(page.locator("#log .voice")).to_have_text("It costsThe reply broke off here")

    page.unroute_all()
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#log .voice").last).to_have_text("Noted.")


def test_a_take_made_offline_is_answered_aloud_though_answers_go_missing(page, link, scripted):
    page.wait_for_function("window.recorderLoads > 0")
    page.context.set_offline(True)
    link.go_down()
    hold_to_talk(page, 2.5)
    expect_line(page, "No network", "trouble")

    lost = [link.lose_answer(f"{CHAT}{route}/") for route in ("recordings", "speech")]
    link.come_back()
    page.context.set_offline(False)
    for silence in lost:
        wait_until(lambda: page.wait_for_timeout(100) or silence.is_set(), "an answer to be lost")  # noqa: B023
        page.clock.fast_forward(46_000)

    expect(page.locator("#log .voice")).to_contain_text("First sound after")
    assert TurnRecord.objects.get().reply == "Noted."


def test_the_page_recovers_when_the_recorder_and_the_server_come_back(scripted, live_page, link, console_errors):
    page = live_page
    page.add_init_script("window.holdsRecorderBack = new Promise((resolve) => (window.letRecorderLoad = resolve))")
    open_talk(page, origin=link.url)
    link.go_down()
    page.evaluate("letRecorderLoad()")
    page.get_by_role("button", name="Hold to talk").click()
    expect(page.get_by_role("alert")).to_contain_text("Try again once the connection is back")
    link.come_back()
    hold_to_talk(page, 2.5)
    expect(page.locator("#log .voice")).to_contain_text("Noted.")
    expect_line(page, "Ready", "idle")

    link.go_down()
    page.get_by_role("button", name="Compact now").click()
    expect_line(page, "The server does not answer", "trouble")
    link.come_back()
    expect_line(page, "Ready", "idle")
    expect(page.get_by_role("alert").last).to_have_text("The connection broke while compacting.")
    page.close()
    excuse(console_errors, "net::ERR_", "/ws/")
