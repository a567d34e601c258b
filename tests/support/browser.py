"""Pages in Chromium. `lab_page` and `live_page` take paths: `live_page.goto("/admin/")`."""

import shutil

import pytest
from django.conf import settings
from django.test import Client
from playwright.sync_api import expect, sync_playwright

BROWSER_NAMES = ("chromium", "chromium-browser", "google-chrome")
QUIET_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Chromium reads only the last such list, so Playwright's own is repeated here.
PLAYWRIGHT_DISABLES = (
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,"
    "HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,"
    "OptimizationHints,PaintHolding,PreconnectToSearch,SkipListAccountsWithoutGaiaCookies,"
    "SuppressFullscreenFromUnfocusedView,ThirdPartyStoragePartitioning"
)
# Drawing the address bar's unseen pop-ups would double the work of opening a window.
NO_POPUPS = f"--disable-features={PLAYWRIGHT_DISABLES},WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup"
TIMEOUT_MS = 60_000
PHONE = {"width": 390, "height": 844}

expect.set_options(timeout=TIMEOUT_MS)


def find_chromium():
    return next(filter(None, map(shutil.which, BROWSER_NAMES)), None)


@pytest.fixture
def browser_flags():
    """Override this to start Chromium with more flags, such as a fake microphone."""
    return []


@pytest.fixture
def console_errors():
    """What pages have logged as errors. A test that provokes one checks this list and clears it."""
    return []


@pytest.fixture
def open_page(browser_flags, console_errors, monkeypatch):
    """Opens a page with cookies of its own, given Playwright's context options."""
    executable = find_chromium()
    if executable is None:
        pytest.skip("Chromium is not on PATH")
    # Playwright keeps an event loop marked as running in this thread. So it lives for one test only, or no async
    # test could follow it, and Django must be told that queries from this thread block nothing.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")

    def note(message):
        if message.type == "error":
            console_errors.append(f"{message.text} ({message.location['url']})")

    def open_page(**options):
        context = browser.new_context(**options)
        context.set_default_timeout(TIMEOUT_MS)
        context.on("console", note)
        context.on("weberror", lambda failure: console_errors.append(str(failure.error)))
        return context.new_page()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=[*QUIET_FLAGS, NO_POPUPS, *browser_flags])
        yield open_page
        browser.close()
    assert console_errors == []


@pytest.fixture
def page(open_page):
    return open_page()


def log_in(page, password, username="admin"):
    page.goto("/admin/login/?next=/admin/")
    page.fill("[name=username]", username)
    page.fill("[name=password]", password)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url(lambda url: "/login/" not in url)


@pytest.fixture
def lab_page(lab, open_page):
    """A page logged in to `lab` as its administrator."""
    page = open_page(base_url=lab.url)
    log_in(page, lab.password)
    return page


@pytest.fixture
def live_page(live_url, operator, open_page):
    """A page logged in to `live_url` as `operator`."""
    client = Client()
    client.force_login(operator)
    name = settings.SESSION_COOKIE_NAME
    page = open_page(base_url=live_url)
    page.context.add_cookies([{"name": name, "value": client.cookies[name].value, "url": live_url}])
    return page
