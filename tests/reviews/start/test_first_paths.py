"""A newcomer's first screens, in a real Lab that holds only the demo."""

from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.reviews.sample_call import wav
from tests.support.browser import PHONE, log_in
from tests.support.lab import Lab
from tests.support.stand_in_agent import FixedDelayAgent
from tests.support.threads import in_thread

DESKTOP = {"width": 1280, "height": 800}
MOST_SCREENS = 5
REVIEWED_WITHIN_MS = 300_000


def with_recordings(page, name, _):
    page.get_by_role("button", name="Review my recordings").click()
    page.locator("[name=files]").set_input_files({"name": f"{name}.wav", "mimeType": "audio/wav", "buffer": wav()})
    page.get_by_role("button", name="Import and review").click()
    page.locator("[data-list] a").click()


def with_an_agent(page, name, address):
    page.get_by_role("button", name="Connect my agent").click()
    page.get_by_label("Name").fill(name)
    page.get_by_label("Address").fill(address)
    page.get_by_role("button", name="Save and call it").click()


def with_nothing(page, name, _):
    page.get_by_role("button", name="Build one here").click()
    page.get_by_label("What should it know?").fill("The dental clinic opens at eight in the morning.")
    page.get_by_label("What would a caller ask?").fill("When does the clinic open?")
    page.get_by_role("button", name="Save and call it").click()


class Walk:
    """One path at one width, in a tab of its own so that the calls are held side by side."""

    def __init__(self, context, size, path, address):
        self.page, self.screens = context.new_page(), set()
        self.page.set_viewport_size(size)
        self.page.on("framenavigated", lambda frame: self.screens.add(urlsplit(frame.url).path))
        self.page.goto("/lab/start/")
        assert self.fits()
        path(self.page, f"Front desk {size['width']}", address)

    def fits(self):
        return self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    def reaches_a_review_that_offers(self, step):
        expect(self.page.get_by_role("link", name=step)).to_be_in_viewport(timeout=REVIEWED_WITHIN_MS)
        expect(self.page.locator(".lab-workspace summary")).to_contain_text("My workspace")
        assert len(self.screens) <= MOST_SCREENS
        assert self.fits()


@pytest.fixture
def agent_address():
    speech = 0.3 * np.sin(np.arange(32_000, dtype=np.float32) / 8)
    agent = FixedDelayAgent(speech, 600, greets=True)
    with in_thread(agent) as address:
        yield address


def test_each_path_reaches_a_review_and_the_demo_goes_in_one_click(tmp_path, migrated_home, agent_address, open_page):
    lab = Lab(tmp_path / "home").with_tables_of(migrated_home)
    lab.load_demo()
    with lab:
        page = open_page(base_url=lab.url, viewport=PHONE)
        log_in(page, lab.password)
        expect(page.get_by_role("heading", name="What do you have?")).to_be_visible()
        expect(page.get_by_text("The business is made up.")).to_be_visible()

        def walks(*paths):
            return [Walk(page.context, size, path, agent_address) for path in paths for size in (DESKTOP, PHONE)]

        for walk in walks(with_recordings):
            walk.reaches_a_review_that_offers("Connect your agent")
        page.get_by_role("button", name="Remove the demo").click()
        expect(page.get_by_text("The demo is gone.")).to_be_visible()
        for walk in walks(with_an_agent, with_nothing):
            walk.reaches_a_review_that_offers("Tune this agent")

        expect(walk.page.locator("article.review")).to_contain_text("clinic")
        assert lab.query("select name from profiles_workspace") == [("My workspace",)]
        assert lab.query("select status, count(*) from calls_call where is_test group by 1") == [("done", 4)]
        page.context.close()
