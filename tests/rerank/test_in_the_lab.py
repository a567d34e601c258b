"""Real workers and the built-in models, through the commands and the API."""

import json

from tests.support.waiting import wait_until
from voicelab.modelserver.catalog import names_for

FAQ = """\
Question,Answer
Can I bring my parrot?,Birds are welcome in the aviary if they are caged.
Is there a telescope?,The observatory on the roof opens after dusk.
"""
QUERIES = "query,label\nwhere can I use a telescope to look at the stars,Is there a telescope?\n"


def test_a_file_is_embedded_by_a_worker_and_the_rerankers_are_compared_on_it(lab, tmp_path):
    (tmp_path / "visitors.csv").write_text(FAQ)
    (tmp_path / "queries.csv").write_text(QUERIES)

    def get(path):
        return lab.api.get(f"/api/rerank/{path}").json()

    assert "2 facts added" in lab.run("import_knowledge", str(tmp_path / "visitors.csv")).stdout
    try:
        wait_until(lambda: get("facts/?search=telescope")["results"][0]["embedded"], "the embedding task")
        started = lab.api.post("/api/rerank/comparisons/", json={"queries": [{"text": "are pets allowed"}]}).json()
        wait_until(lambda: get(f"comparisons/{started['id']}/")["status"] in ("done", "failed"), "the comparison")
        assert get(f"comparisons/{started['id']}/")["report"]["queries"] == 1
        report = json.loads(lab.run("compare_rerankers", "--queries", str(tmp_path / "queries.csv"), "--json").stdout)
    finally:
        lab.api.delete(f"/api/rerank/files/{get('files/')['results'][0]['id']}/")

    assert {(result["model"], result["mrr"]) for result in report["results"]} == {
        (model, 1) for model in [*names_for("rerank"), None]
    }
