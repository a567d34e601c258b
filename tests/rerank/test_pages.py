from playwright.sync_api import expect

from rerank import tasks
from rerank.knowledge.writing import add_fact, remember
from rerank.models import Comparison
from rerank.retrieval.picks import EffectivePicks, effective_picks
from tests.support.browser import PHONE
from voicelab.directory.models import Contact

HOSTILE = "<img src=x onerror=alert(1)>"


def fits_the_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_on_a_phone_the_owner_compares_sees_the_price_and_picks(live_page, workspace, server):
    page = live_page
    page.set_viewport_size(PHONE)
    for number in range(6):
        add_fact(workspace, f"{HOSTILE} {'shop opens at nine'[: 4 * number]}")
    spoken_choice = page.get_by_role("group", name="Spoken turns").locator("label", has_text="contrary")

    remember(workspace, Contact.objects.create(workspace=workspace, number="+12025550142"), "Prefers mornings.")
    page.goto("/lab/settings/")
    expect(page.locator("#content").get_by_role("link", name="Talk")).to_be_in_viewport()
    expect(page.get_by_role("link", name="Prefers mornings.")).to_be_visible()
    expect(spoken_choice).to_contain_text("Not measured")
    page.locator("#content").get_by_role("link", name="Compare", exact=True).click()
    page.get_by_label("One on each line").fill("shop opens at nine")
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    tasks.compare_rerankers(Comparison.objects.get().pk)

    expect(page.locator(".lab-plot .numbered")).to_have_count(6)
    page.get_by_text("contrary loses").first.click()
    expect(page.get_by_text(HOSTILE).first).to_be_visible()
    assert fits_the_width(page)
    page.get_by_role("link", name="Change the picks").click()
    expect(spoken_choice).to_contain_text("keeps 50%")
    spoken_choice.click()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert fits_the_width(page)
    assert effective_picks(workspace.pk) == EffectivePicks(written="careful", voice="contrary")


def test_staff_try_a_server_before_saving_it(live_page, operator, server, dead_address):
    page = live_page
    operator.is_superuser = True
    operator.save()

    page.goto("/admin/rerank/modelserver/")
    row = page.locator(".servers li", has_text="careful")
    row.get_by_role("button", name="Test connection").click()
    expect(row.locator("output")).to_contain_text("ranked two passages")
    row.get_by_role("link", name="Change").click()
    page.get_by_label("Address").fill(dead_address)
    page.get_by_role("button", name="Test connection").click()
    expect(page.locator("output")).to_contain_text("cannot be reached")
