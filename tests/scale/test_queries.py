"""No page's queries grow with its rows, and the benchmark knows of every route. Nothing here is timed."""

import re
from http import HTTPStatus

from django.core.cache import cache
from django.test import Client

from tests.isolation.conftest import empty_model_server  # noqa: F401
from tests.support.routes import routes
from tests.support.scale.counting import SPARE_QUERIES, counting
from tests.support.scale.coverage import excuse_for, methods_of
from tests.support.scale.filling import grow
from tests.support.scale.reads import reads_of
from tests.support.scale.subjects import Subjects
from voicelab.workspaces.tokens import issue_token

# These show no rows that could multiply.
FIXED = r"/(add|history|schema)/$|healthz|^admin/(?!.*/(call|contact|workspace|conversation)/).*/delete/$"


def _queries_of_each_page():
    subjects, client, counted, failed = Subjects(), Client(), {}, {}
    client.force_login(subjects.staff)
    issue_token(subjects.workspace, subjects.staff)
    for route in routes():
        if "GET" in methods_of(route) and not excuse_for(route) and not re.search(FIXED, route.pattern):
            reads = list(reads_of(route, subjects))
            assert reads, f"tests/support/scale has neither a row nor an excuse for {route.pattern}"
            cache.clear()
            with counting() as tally:
                status = client.get(reads[0].path).status_code
            if status < 400:
                counted[route.pattern] = tally.queries
            elif status != HTTPStatus.METHOD_NOT_ALLOWED:
                failed[route.pattern] = status
    subjects.clear_away()
    assert failed == {}
    return counted


def test_no_page_makes_more_queries_for_more_rows(transactional_db, empty_model_server, settings):  # noqa: F811
    settings.MODEL_SERVER_URL = empty_model_server
    grow(5, seed=1)
    grow(12, seed=1)
    few = _queries_of_each_page()
    grow(800, seed=1)
    many = _queries_of_each_page()

    assert few.keys() == many.keys() >= {"lab/home/", "api/calls/", "admin/calls/call/", "lab/runs/<int:pk>/"}
    assert {page: (few[page], many[page]) for page in few if many[page] > few[page] + SPARE_QUERIES} == {}
