"""What must hold for every page, link and form. They are found from the URL table, in a Lab with rows of each kind."""

import re
from urllib.parse import urlsplit

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import Resolver404, resolve

from tests.isolation.test_routes import rolled_back
from tests.support.pages import forms_of, parse, workspace_named
from tests.support.routes import routes
from tests.support.scale.coverage import excuse_for
from tests.support.scale.filling import grow
from tests.support.scale.reads import reads_of
from tests.support.scale.subjects import Subjects
from voicelab.web.forms.models import SealedForm
from voicelab.workspaces.founding import add_member
from voicelab.workspaces.models import Role

# The watch and a report have no frame, the search answers with a fragment, and Django's history pages hold no form.
NO_PAGES = r"^(?!lab/|admin/)|lab/watch/|lab/share/report/|admin/search/|/history/$"
# Django opens these only to someone who may also send them.
SELF_GUARDED = r"^admin/.*/(add|delete)/$"


@pytest.fixture
def subjects(db, empty_model_server, settings):
    settings.MODEL_SERVER_URL = empty_model_server
    grow(12, seed=1)
    return Subjects()


def pages(client, subjects, but=NO_PAGES):
    for route in routes():
        if not re.search(but, route.pattern) and not excuse_for(route):
            for read in list(reads_of(route, subjects))[:1]:
                page = client.get(read.path)
                assert page.status_code in (200, 302, 403, 405), read.path
                if page.status_code == 200 and page["Content-Type"].startswith("text/html"):
                    yield page


def route_of(url):
    try:
        return resolve(urlsplit(url).path).route
    except Resolver404:
        return None


def each_form_once(pages):
    forms = {(route_of(form.action), form.button): form for page in pages for form in forms_of(page)}
    return [form for form in forms.values() if not form.button.startswith(("Log out", "Save and add", "Save and cont"))]


@pytest.mark.parametrize("role", list(Role))
def test_nobody_is_offered_a_link_or_a_button_that_would_be_forbidden(subjects, client, role):
    add_member(subjects.workspace, subjects.operator, role)
    client.force_login(subjects.operator)
    shown = list(pages(client, subjects, but=f"{NO_PAGES}|{SELF_GUARDED}"))
    opened = {page.resolver_match.route for page in shown}
    links = {
        route_of(url): (page.wsgi_request.path, url)
        for page in shown
        for link in parse(page).select("a[href^='/']")
        if route_of(url := link["href"]) not in opened
    }

    forbidden = [
        f"{on} links to {url}" for on, url in links.values() if client.get(url, follow=True).status_code == 403
    ]
    for form in each_form_once(shown):
        with rolled_back():
            forbidden += [f"{form.button} at {form.action}"] * (form.send(client).status_code == 403)

    assert len(shown) > 30
    assert not forbidden, "\n".join(forbidden)


def test_every_page_names_its_workspace_and_every_form_does_its_work_once(subjects, client):
    client.force_login(subjects.staff)
    shown, worked = list(pages(client, subjects)), []

    assert [page.wsgi_request.path for page in shown if workspace_named(page) != subjects.workspace.name] == []
    for form in each_form_once(shown):
        assert "form_stamp" in form.fields, form
        with rolled_back():
            first = form.send(client)
            with CaptureQueriesContext(connection) as queries:
                second = form.send(client)
        writes = [query["sql"] for query in queries if query["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]
        assert [sql for sql in writes if SealedForm._meta.db_table not in sql] == [], form
        assert (second.status_code, second.get("Location")) == (first.status_code, first.get("Location")), form
        worked += [form.action] * (first.status_code == 302)

    assert "/lab/drafts/new/" in worked
    assert len(worked) > 20
