import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from rest_framework.test import APIClient


def layer(n):
    return {"scope": "contact", "target": f"+1415555010{n}", "settings": {"speed": 1.1}}


# By list: the route that adds a row to it, and the body of the nth request.
LISTS = {
    "calls": ("calls", lambda n: {"contact": f"+1415555010{n}"}),
    "changes": ("profiles", layer),
    "drafts": ("drafts", layer),
    "profiles": ("profiles", layer),
    "rerank/facts": ("rerank/facts", lambda n: {"text": f"Fact {n}."}),
    "rerank/files": ("rerank/files", lambda n: {"file": SimpleUploadedFile(f"{n}.txt", b"Fact %d." % n)}),
    "rerank/memories": ("rerank/memories", lambda n: {"contact": f"+1415555010{n}", "text": "Has a dog."}),
    "runs": ("runs/tune", lambda n: {}),
    "scenarios": ("scenarios/import", lambda n: {"files": [SimpleUploadedFile(f"s{n}.yaml", b"steps: [Hello]")]}),
}


def test_every_list_is_paged_but_the_ten_comparisons_that_are_kept(schema):
    reads = {path: methods["get"] for path, methods in schema["paths"].items() if "get" in methods}
    lists = {path: read for path, read in reads.items() if read["operationId"].endswith("_list")}
    paged = {path for path, read in lists.items() if "limit" in [each["name"] for each in read.get("parameters", ())]}

    assert paged == {f"/api/{name}/" for name in (*LISTS, "agents", "alerts", "platform-changes")}
    assert lists.keys() - paged == {"/api/rerank/comparisons/"}


@pytest.mark.parametrize("name", LISTS)
def test_a_list_takes_as_many_queries_for_four_rows_as_for_one(administrator_token, name):
    api = APIClient(headers={"Authorization": f"Bearer {administrator_token}"})
    route, body = LISTS[name]
    shipped = api.get(f"/api/{name}/").json()["count"] if name == "scenarios" else 0
    for n in range(5):
        made = api.post(f"/api/{route}/", body(n), format="multipart" if {"file", "files"} & body(n).keys() else "json")
        assert made.status_code == 201

    def queries(limit):
        with CaptureQueriesContext(connection) as captured:
            page = api.get(f"/api/{name}/?limit={limit}").json()
        assert (len(page["results"]), page["count"]) == (limit, shipped + 5)
        return len(captured)

    assert queries(4) == queries(1)


@pytest.mark.parametrize("query", ["limit=0", "limit=all", "offset=-1"])
def test_a_page_that_cannot_be_read_is_refused_by_name(api, query):
    response = api.get(f"/api/calls/?{query}")

    assert (response.status_code, list(response.json())) == (400, [query.partition("=")[0]])
