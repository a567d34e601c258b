import re
from urllib.parse import urlsplit

import pytest
from django.db import OperationalError
from playwright.sync_api import expect

from voicelab.web import views
from voicelab.web.navigation import links_for, sidebar


def test_the_login_page_loads_cleanly_with_the_labs_styles(live_url, page):
    answer = page.goto(live_url)

    expect(page.get_by_role("button", name="Log in")).to_be_visible()
    assert page.evaluate("getComputedStyle(document.documentElement).getPropertyValue('--lab-radius')")
    assert "default-src 'self'" in answer.headers["content-security-policy"]


@pytest.mark.parametrize("is_platform_staff", [False, True])
def test_every_sidebar_link_opens_for_whoever_is_shown_it(client, operator, is_platform_staff):
    operator.is_superuser = is_platform_staff
    operator.save()
    client.force_login(operator)

    first = client.get("/admin/")
    links = list(links_for(first.wsgi_request))

    assert urlsplit(first.url).path in links
    assert {link: client.get(link, follow=True).status_code for link in links} == dict.fromkeys(links, 200)


def test_twelve_sidebar_entries_and_their_tabs_lead_to_every_page(client, operator):
    operator.is_superuser = True
    operator.save()
    client.force_login(operator)
    request = client.get("/admin/").wsgi_request
    entries = [item["link"] for group in sidebar(request) for item in group["items"]]

    tabs = [re.search(r'<nav class="lab-tabs.*?</nav>', client.get(entry).text, re.DOTALL) for entry in entries]

    assert len(entries) <= 12
    assert {*entries, *re.findall(r'href="(.*?)"', "".join(row[0] for row in tabs if row))} == set(links_for(request))


def test_a_missing_address_is_json_for_scripts_and_a_page_for_people(client, db):
    assert "nothing at this address" in client.get("/api/nowhere/").json()["detail"]
    assert "<h1>Not Found</h1>" in client.get("/nowhere/").text


def test_an_unknown_host_name_says_what_to_set(client):
    assert "PUBLIC_URL" in client.get("/", headers={"Host": "lab.example"}).text


def test_a_null_character_in_an_address_is_refused(api):
    assert api.get("/api/schema/?lang=a%00").status_code == 400


def test_a_database_outage_is_named_without_its_details(client, operator, monkeypatch):
    def fail(request):
        raise OperationalError("connection to db.internal refused")

    monkeypatch.setattr(views, "links_for", fail)
    client.force_login(operator)
    client.raise_request_exception = False

    answer = client.get("/admin/")

    assert answer.status_code == 503
    assert "The database is unreachable" in answer.text
    assert "db.internal" not in answer.text
