"""The admin's frame, in a browser."""

from playwright.sync_api import expect

from tests.support.browser import PHONE
from voicelab.profiles.models import Draft
from voicelab.workspaces.founding import add_member
from voicelab.workspaces.models import Workspace


def test_the_header_switches_workspace_and_the_action_bar_leaves_the_last_row_free(live_page, operator):
    add_member(clinic := Workspace.objects.create(name="Clinic"), operator)
    Draft.objects.bulk_create(Draft(workspace=clinic, name=f"Draft {number}") for number in range(20))
    live_page.goto("/admin/profiles/draft/")
    live_page.click(".lab-workspace summary")
    live_page.get_by_role("button", name="Switch to Clinic").click()
    expect(live_page.locator(".lab-workspace .name")).to_have_text("Clinic")

    for size in (live_page.viewport_size, PHONE):
        live_page.set_viewport_size(size)
        live_page.reload()
        live_page.locator("input.action-select").first.check()
        live_page.evaluate("scrollTo(0, document.documentElement.scrollHeight)")
        row = live_page.locator("#result_list tr.data-row").last.bounding_box()
        assert row["y"] + row["height"] <= live_page.locator("#changelist-actions").bounding_box()["y"]


def test_a_double_click_saves_once_and_a_page_revived_by_going_back_saves_again(live_page):
    live_page.goto("/lab/drafts/new/")
    # An answer with no content leaves the page standing, as a slow link does.
    live_page.route("**/new/", lambda route: route.fulfill(response=route.fetch(max_redirects=0), status=204, body=""))

    def save():
        with live_page.expect_response("**/new/"):
            live_page.click("[name=then][value=save]:visible", no_wait_after=True)
        return Draft.objects.count()

    assert [save(), save()] == [1, 1]
    live_page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', { persisted: true }))")
    assert [save(), save()] == [2, 2]
