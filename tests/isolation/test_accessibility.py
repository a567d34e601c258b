"""axe-core's rules, in light and dark, and no sideways scrolling. `EVERY_PAGE=1` checks all the pages, in minutes."""

import os

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.isolation.test_every_page import pages
from tests.support.browser import PHONE
from tests.support.scale.filling import grow
from tests.support.scale.subjects import Subjects

EVERY_PAGE = bool(os.environ.get("EVERY_PAGE"))
MAIN_PAGES = r"lab/(home|needs-you|place-call|reviews/<[^/]+)/$|admin/(calls/call|rerank/fact)/$"
LAPTOP = {"width": 1280, "height": 800}
# The other rules do not depend on the theme.
THEMES = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}
OVERFLOW_PX = """() => Math.max(...[document.documentElement, document.querySelector("#result_list")?.parentElement]
    .map((box) => box ? box.scrollWidth - box.clientWidth : 0))"""


@pytest.fixture
def paths(live_url, empty_model_server, settings, client):
    settings.MODEL_SERVER_URL = empty_model_server
    grow(12, seed=1)
    subjects = Subjects()
    client.force_login(subjects.staff)
    chosen = {} if EVERY_PAGE else {"but": f"^(?!{MAIN_PAGES})"}
    return [page.wsgi_request.get_full_path() for page in pages(client, subjects, **chosen)]


def faults_of(page):
    for theme, options in THEMES.items():
        page.evaluate("theme => (document.documentElement.className = theme)", theme)
        for rule in Axe().run(page, options={"resultTypes": ["violations"], **options}).response["violations"]:
            yield f"{theme}: {rule['id']}: {rule['nodes'][0]['html'][:200]}"
    for viewport in (PHONE, LAPTOP):
        page.set_viewport_size(viewport)
        if page.evaluate(OVERFLOW_PX) > 1:
            yield f"wider than {viewport['width']} px"


@pytest.mark.timeout(1800 if EVERY_PAGE else 400)
def test_pages_are_accessible_and_fit_a_phone_and_a_laptop(paths, live_url, client, open_page):
    page = open_page(base_url=live_url, viewport=LAPTOP)
    page.context.add_cookies(
        [{"name": name, "value": each.value, "url": live_url} for name, each in client.cookies.items()]
    )
    faults = []
    for path in paths:
        page.goto(path)
        page.add_style_tag(content="*, ::before, ::after { transition: none !important; }")
        faults += [f"{path} {fault}" for fault in faults_of(page)]

    assert len(paths) >= 6
    assert not faults, "\n".join(faults)
