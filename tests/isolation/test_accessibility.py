"""axe-core's rules, in light and dark, and no sideways scrolling. `EVERY_PAGE=1` checks all the pages, in minutes."""

import os
from datetime import timedelta

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.utils import timezone

from calls.models import Agent
from reviews.sharing.models import Share
from reviews.tuning.models import Run
from tests.isolation.test_every_page import pages
from tests.support.browser import PHONE
from tests.support.scale.filling import grow
from tests.support.scale.subjects import Subjects

EVERY_PAGE = bool(os.environ.get("EVERY_PAGE"))
PARTS = 6 if EVERY_PAGE else 1
MAIN_PAGES = r"lab/(home|needs-you|place-call|reviews/<[^/]+)/$|admin/(calls/call|rerank/fact)/$"
# Besides the API: a download, which a shared link also draws, and a fragment.
NO_PAGES = r"^(?!lab/|admin/)|lab/share/report/|admin/search/"
LAPTOP = {"width": 1280, "height": 800}
# The other rules do not depend on the theme.
THEMES = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}
OVERFLOW_PX = """() => Math.max(...[document.documentElement, ...document.querySelectorAll(".lab-scroll"),
    document.querySelector("#result_list")?.parentElement].map((box) => box ? box.scrollWidth - box.clientWidth : 0))"""


@pytest.fixture
def subjects(live_url, empty_model_server, settings):
    settings.MODEL_SERVER_URL = empty_model_server
    grow(12, seed=1)
    return Subjects()


def runs_of_each_kind(subjects):
    return {run.kind: run for run in subjects.rows(Run)}.values()


@pytest.fixture
def paths(subjects, client):
    client.force_login(subjects.staff)
    shown = pages(client, subjects, but=NO_PAGES if EVERY_PAGE else f"^(?!{MAIN_PAGES})")
    runs = runs_of_each_kind(subjects) if EVERY_PAGE else ()
    return [*(page.wsgi_request.get_full_path() for page in shown), *(run.get_absolute_url() for run in runs)]


def faults_of(page):
    for theme, options in THEMES.items():
        page.emulate_media(color_scheme=theme)
        page.evaluate("theme => (document.documentElement.className = theme)", theme)
        # Colours in mid-transition would be judged.
        page.evaluate("() => document.getAnimations().forEach((animation) => animation.cancel())")
        for rule in Axe().run(page, options={"resultTypes": ["violations"], **options}).response["violations"]:
            yield f"{theme}: {rule['id']}: {rule['nodes'][0]['html'][:200]}"
    for viewport in (PHONE, LAPTOP):
        page.set_viewport_size(viewport)
        if page.evaluate(OVERFLOW_PX) > 1:
            yield f"wider than {viewport['width']} px"


def faults_at(page, paths):
    faults = []
    for path in paths:
        page.goto(path)
        faults += [f"{path} {fault}" for fault in faults_of(page)]
    return faults


@pytest.mark.timeout(400)
@pytest.mark.parametrize("part", range(PARTS))
def test_pages_are_accessible_and_fit_a_phone_and_a_laptop(part, paths, live_url, client, open_page):
    page = open_page(base_url=live_url, viewport=LAPTOP)
    page.context.add_cookies(
        [{"name": name, "value": each.value, "url": live_url} for name, each in client.cookies.items()]
    )

    faults = faults_at(page, paths[part::PARTS])

    assert len(paths) >= 6
    assert not faults, "\n".join(faults)


def test_so_do_the_pages_that_need_no_login(subjects, live_url, open_page, console_errors):
    week = {"agent": subjects.of(Agent), "last_day": timezone.localdate()}
    shared = [week, {"call": subjects.call}, *({"run": run} for run in runs_of_each_kind(subjects))]
    tomorrow = timezone.now() + timedelta(days=1)
    links = [
        Share.objects.create(workspace=subjects.workspace, expires_at=tomorrow, **subject).public_path
        for subject in (shared if EVERY_PAGE else shared[:1])
    ]

    faults = faults_at(open_page(base_url=live_url, viewport=LAPTOP), ["/admin/login/", "/shared/expired/", *links])

    assert not faults, "\n".join(faults)
    assert ["404" in error for error in console_errors] == [True]
    console_errors.clear()
