from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from rerank import tasks
from rerank.compare.labels import Labeller
from rerank.compare.outcome import ComparisonResult, Query, QueryResult, RerankerRun
from rerank.compare.report import Result, plot_of, report_of
from rerank.compare.running import open_comparison, run_comparison, stop_comparison
from rerank.compare.supplied import queries_from_file
from rerank.knowledge import embedding
from rerank.knowledge.writing import add_fact, remember
from rerank.models import Comparison, KnowledgeState
from rerank.retrieval.picks import WRITTEN, change_picks
from rerank.retrieval.queries import record_query
from tests.rerank.stand_ins import Rejected

API = "/api/rerank/comparisons/"
WORDS = ["one", "two", "three", "four", "five", "six"]
QUERY = " ".join(WORDS)


@pytest.fixture
def facts(transactional_db, workspace, server):
    """Six facts that share six, five, four... words with QUERY, titled A to F."""
    return [add_fact(workspace, " ".join(WORDS[: 6 - at]), title=title) for at, title in enumerate("ABCDEF")]


def by_model(report, lane="written"):
    return {result["model"]: result for result in report["results"] if result["lane"] == lane}


def compared(api, **body):
    started = api.post(API, body)
    assert started.status_code == 202, started.json()
    tasks.compare_rerankers(started.json()["id"])
    return api.get(f"{API}{started.json()['id']}/").json()


def test_each_reranker_is_held_to_the_written_picks_chunks_and_to_the_labels(api, facts, workspace, queued):
    queries = [{"text": QUERY, "labels": ["b"]}, {"text": f"{QUERY}?", "labels": ["no such fact"]}]

    comparison = compared(api, queries=queries)

    assert queued == [("rerank.tasks.compare_rerankers", [comparison["id"]])]
    assert (comparison["status"], comparison["steps_done"], comparison["steps"]) == ("done", 10, 10)
    report = comparison["report"]
    assert (report["queries"], report["labelled_queries"], report["unmatched_labels"]) == (2, 1, ["no such fact"])
    figures = {model: (row["kept"], row["mrr"], row["recall_at_4"]) for model, row in by_model(report).items()}
    assert figures == {"careful": (1, 0.5, 1), "contrary": (0.5, 0.2, 0), None: (1, 0.5, 1)}
    contrary = by_model(report)["contrary"]
    assert contrary["lost_count"] == 4
    assert contrary["lost"][0] == {
        "query": QUERY,
        "kind": "fact",
        "id": facts[0].pk,
        "rank": 1,
        "text": facts[0].passage,
    }
    assert 0 < contrary["median_ms"] <= contrary["p95_ms"]

    change_picks(workspace.pk, {WRITTEN: "contrary"})
    after = by_model(api.get(f"{API}{comparison['id']}/").json()["report"])
    assert (after["careful"]["kept"], after["contrary"]["kept"]) == (0.5, 1)


def test_each_lane_is_timed_on_the_number_of_candidates_that_it_really_ranks(api, facts, workspace, server):
    for number in range(20):
        add_fact(workspace, f"Filler {number}")

    compared(api, queries=[{"text": QUERY}])

    assert {len(body["documents"]) for body in server.sent("rerank") if body["query"] == QUERY} == {20, 8}


def test_real_queries_are_compared_and_leave_with_their_contact(api, pages, facts, workspace, ada):
    remember(workspace, ada, f"{QUERY} xylophone lessons")
    for _ in range(2):
        record_query(workspace.pk, f"{QUERY} xylophone", ada.pk)

    comparison = compared(api)

    assert (comparison["report"]["queries"], by_model(comparison["report"])["careful"]["mrr"]) == (1, None)
    assert "xylophone lessons" in pages.get("/lab/compare-rerankers/").text
    ada.delete()
    assert "xylophone" not in f"{pages.get('/lab/compare-rerankers/').text} {list(Comparison.objects.values())}"


def test_a_reranker_that_fails_is_reported_and_the_rest_are_measured(api, pages, facts, server):
    scored = server.scored

    def crash_on_real_queries(model, query, texts):
        if (model, query) == ("careful", QUERY):
            raise Rejected(500, "crashed")
        return scored(model, query, texts)

    server.scored = crash_on_real_queries

    results = by_model(compared(api, queries=[{"text": QUERY}])["report"])

    assert (results["careful"]["median_ms"], "HTTP 500" in results["careful"]["failure"]) == (None, True)
    assert (results["contrary"]["median_ms"] > 0, results["contrary"]["kept"]) == (True, None)
    assert "so the facts kept are unknown" in pages.get("/lab/compare-rerankers/").text
    assert "Failed: the server failed" in pages.get("/lab/settings/").text


def test_a_server_that_is_away_fails_the_comparison_with_the_cause(api, facts, use, dead_address):
    use("rerank", "openai", dead_address, "careful")

    comparison = compared(api, queries=[{"text": QUERY}])

    assert (comparison["status"], comparison["report"]) == ("failed", None)
    assert "cannot be reached" in comparison["failure"]


def test_a_comparison_that_could_tell_nothing_is_refused(workspace):
    with pytest.raises(ValidationError, match="Add some knowledge"):
        open_comparison(workspace.pk, [Query(text=QUERY)])
    add_fact(workspace, QUERY)
    with pytest.raises(ValidationError, match="supply queries"):
        open_comparison(workspace.pk)
    open_comparison(workspace.pk, [Query(text=QUERY)])
    with pytest.raises(ValidationError, match="already running"):
        open_comparison(workspace.pk, [Query(text=QUERY)])


def test_a_message_repeated_during_or_after_a_run_runs_nothing_twice(facts, workspace, server):
    comparison = open_comparison(workspace.pk, [Query(text=QUERY)])

    run_comparison(comparison.pk, lambda done, steps: tasks.compare_rerankers(comparison.pk))
    tasks.compare_rerankers(comparison.pk)

    comparison.refresh_from_db()
    assert comparison.status == "done"
    assert sum(QUERY in body["input"] for body in server.sent("embeddings")) == 1


def test_a_comparison_waits_for_another_workers_embedding_and_takes_over_if_it_died(
    facts, workspace, server, monkeypatch
):
    monkeypatch.setattr(embedding, "LEASE_POLL_S", 0)
    KnowledgeState.objects.update(lease_until=timezone.now() + timedelta(hours=1))
    comparison, waiting = open_comparison(workspace.pk, [Query(text=QUERY)]), []

    def watch(done, steps):
        waiting.append(embedding.count_pending(workspace.pk))
        if len(waiting) == 3:
            KnowledgeState.objects.update(lease_until=timezone.now())

    run_comparison(comparison.pk, watch)

    comparison.refresh_from_db()
    assert (waiting[:4], comparison.status) == ([6, 6, 6, 0], "done")


def test_a_stopped_comparison_ends_at_its_next_step(facts, workspace, server):
    comparison = open_comparison(workspace.pk, [Query(text=QUERY)])

    run_comparison(comparison.pk, lambda done, steps: stop_comparison(workspace.pk))

    comparison.refresh_from_db()
    assert (comparison.status, comparison.failure) == ("failed", "It was stopped.")
    assert not [body for body in server.sent("rerank") if body["query"] == QUERY]


def test_the_sweeper_requeues_a_lost_comparison_and_ends_an_abandoned_one(
    workspace, other_workspace, queued, django_capture_on_commit_callbacks
):
    lost = Comparison.objects.create(workspace=workspace)
    Comparison.objects.create(workspace=other_workspace, status="running")
    long_ago = timezone.now() - timedelta(hours=1)
    Comparison.objects.update(lease_until=long_ago)

    with django_capture_on_commit_callbacks(execute=True):
        tasks.sweep()

    assert queued == [("rerank.tasks.compare_rerankers", [lost.pk])]
    assert Comparison.objects.get(workspace=other_workspace).status == "failed"


def test_median_and_p95_are_of_the_queries_that_had_something_to_rank(workspace):
    answers = [QueryResult(took_ms=ms, top=(("fact", 1),)) for ms in range(1, 41)] + [
        QueryResult(took_ms=0, top=())
    ] * 30
    outcome = ComparisonResult(
        recent_ids=(1,) * 70, runs=(RerankerRun(model="m", lane="written", candidates=20, answers=answers),)
    )

    [result] = report_of(Comparison(workspace=workspace, outcome=outcome.model_dump()), "m").results

    assert (result.median_ms, result.p95_ms, result.line) == (20.5, 38, "20 ms (19 in 20 within 38) · keeps 100%")


def test_a_label_is_a_title_before_it_is_a_phrase():
    facts = [(1, "Prices", "See opening hours."), (2, "Opening Hours", "Nine to five."), (3, "", "Parking is  free.")]
    judge = Labeller(facts, ["opening hours", "parking is free"])

    assert judge.marks(["opening hours"], [1, 2, 3]) == (0.5, 1)
    assert judge.marks(["opening hours", "parking is free"], [None, 1, None, 3, 2]) == (0.25, 0.5)
    assert judge.marks(["opening hours"], [1, 3]) == (0, 0)


def test_the_plot_places_each_reranker_by_time_and_chunks_kept():
    results = [
        Result(model="slow", lane="written", candidates=20, median_ms=200, p95_ms=380, kept=1),
        Result(model="broken", lane="written", candidates=20, failure="it crashed"),
        Result(model="quick", lane="written", candidates=20, median_ms=20, p95_ms=40, kept=0.7),
    ]

    plot = plot_of(results, results)

    [(placed, lines)] = plot.layers
    assert [(at.point.label, at.left, at.top, at.whisker_left) for at in placed] == [
        ("1", 50, 0, 95),
        ("3", 5, 100, 10),
    ]
    assert not lines
    assert [label for _, label in plot.x_ticks] == ["0", "100", "200", "300", "400"]
    assert [label for _, label in plot.y_ticks] == ["70%", "80%", "90%", "100%"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.csv", "```csv\nquery\nWhen?\n```\n"),
        ("q.csv", "~~~\nquery,label\nWhen?,\n~~~"),
        ("q.txt", "```\nWhen?\n```"),
    ],
)
def test_a_markdown_fence_is_no_query(name, text):
    assert queries_from_file(name, text.encode()) == [Query(text="When?", labels=())]
