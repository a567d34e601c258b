"""A comparison's life: opened, claimed by one worker, and always ended."""

import time
from collections.abc import Callable, Sequence
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone

from rerank.compare.labels import Labeller
from rerank.compare.measuring import Bench, count_steps
from rerank.compare.outcome import ComparisonResult, Query, RerankerRun
from rerank.knowledge.embedding import finish_embedding
from rerank.models import MAX_QUERY_CHARS, Comparison, Fact, Memory, RecentQuery
from rerank.retrieval.picks import list_choices
from rerank.retrieval.retriever import Retriever
from voicelab.inference.connection import run_blocking
from voicelab.inference.faults import ModelFault
from voicelab.runtime.commits import queue_task
from voicelab.runtime.database_thread import DatabaseThread
from voicelab.runtime.leases import expired, lease, take_back

Status = Comparison.Status
OnProgress = Callable[[int, int], None]

MAX_SUPPLIED_QUERIES = 1000
RECENT_QUERIES = 50
KEPT_COMPARISONS = 10
PROGRESS_EVERY_S = 0.5
REQUEUE_AFTER = timedelta(seconds=30)
# Longer than the slowest request that a running comparison may wait for.
LEASE = timedelta(minutes=5)


def open_comparison(workspace_id: int, supplied: Sequence[Query] = ()) -> Comparison:
    """Over the supplied queries or, with none, the most recent real ones."""
    if len(supplied) > MAX_SUPPLIED_QUERIES:
        raise ValidationError(f"That is {len(supplied):,} queries. The limit is {MAX_SUPPLIED_QUERIES:,}.")
    if any(len(query.text) > MAX_QUERY_CHARS for query in supplied):
        raise ValidationError(f"A query may have {MAX_QUERY_CHARS:,} characters at most.")
    if not any(model.objects.filter(workspace_id=workspace_id).exists() for model in (Fact, Memory)):
        raise ValidationError("There is nothing to rank. Add some knowledge first.")
    if not supplied and not RecentQuery.objects.filter(workspace_id=workspace_id).exists():
        raise ValidationError("No turn has searched for anything yet. Talk to the assistant first, or supply queries.")
    try:
        with transaction.atomic():
            comparison = Comparison.objects.create(
                workspace_id=workspace_id,
                lease_until=timezone.now() + REQUEUE_AFTER,
                supplied=[query.model_dump(include={"text", "labels"}) for query in supplied],
            )
    except IntegrityError:
        raise ValidationError("A comparison is already running in this workspace. Wait for it to end.") from None
    old = list(Comparison.objects.filter(workspace_id=workspace_id).values_list("pk", flat=True)[KEPT_COMPARISONS:])
    Comparison.objects.filter(pk__in=old).delete()
    return comparison


def start_comparison(workspace_id: int, supplied: Sequence[Query] = ()) -> Comparison:
    comparison = open_comparison(workspace_id, supplied)
    _queue(comparison.pk)
    return comparison


def run_comparison(comparison_id: int, on_progress: OnProgress | None = None) -> None:
    """Safe to repeat: only the first to claim a comparison runs it."""
    row = Comparison.objects.filter(pk=comparison_id)
    if not lease(row.filter(status=Status.QUEUED), LEASE, status=Status.RUNNING):
        return
    running = row.filter(status=Status.RUNNING)

    def note_progress(done: int, steps: int) -> None:
        if not lease(running, LEASE, steps_done=done, steps=steps):
            raise ValidationError("It was stopped.")
        if on_progress:
            on_progress(done, steps)

    failure = "It ended unexpectedly. The worker's log has the cause."
    try:
        running.update(status=Status.DONE, outcome=_compare(row.get(), note_progress).model_dump(mode="json"))
    except ValidationError as refusal:
        failure = refusal.messages[0]
    except ModelFault as fault:
        failure = f"Embedding failed: {fault.cause}."
    finally:
        running.update(status=Status.FAILED, failure=failure)


def stop_comparison(workspace_id: int) -> None:
    Comparison.objects.filter(workspace_id=workspace_id, status__in=(Status.QUEUED, Status.RUNNING)).update(
        status=Status.FAILED, failure="It was stopped."
    )


def sweep_comparisons() -> None:
    abandoned = expired(Comparison.objects.filter(status=Status.RUNNING))
    abandoned.update(status=Status.FAILED, failure="Its worker stopped. Start it again.")
    for comparison in take_back(Comparison.objects.filter(status=Status.QUEUED), REQUEUE_AFTER):
        _queue(comparison.pk)


def _queue(comparison_id: int) -> None:
    queue_task("rerank.tasks.compare_rerankers", comparison_id)


def _recent_queries(workspace_id: int) -> list[Query]:
    distinct: dict[tuple[str, int | None], Query] = {}
    for recent in RecentQuery.objects.filter(workspace_id=workspace_id).order_by("-id"):
        query = Query(text=recent.text, recent_id=recent.pk, contact_id=recent.contact_id)
        distinct.setdefault((recent.text.casefold(), recent.contact_id), query)
    return list(distinct.values())[:RECENT_QUERIES]


def _compare(comparison: Comparison, note_progress: OnProgress) -> ComparisonResult:
    workspace_id = comparison.workspace_id
    choices = list_choices(workspace_id)
    if not choices.names:
        raise ValidationError(str(choices.problem))
    queries = [Query.model_validate(query) for query in comparison.supplied] or _recent_queries(workspace_id)
    if not queries:
        raise ValidationError("The recent queries have been deleted.")
    steps = count_steps(len(queries), len(choices.names))
    note_progress(0, steps)
    finish_embedding(workspace_id, lambda: note_progress(0, steps))
    labels = list(dict.fromkeys(label for query in queries for label in query.labels))
    judge = Labeller(
        Fact.objects.filter(workspace_id=workspace_id).values_list("pk", "title", "text").iterator(), labels
    )
    retriever = Retriever(workspace_id, background=True)
    runs = run_blocking(_measure(retriever, queries, judge, choices.names, lambda done: note_progress(done, steps)))
    note_progress(steps, steps)
    return ComparisonResult(
        recent_ids=tuple(query.recent_id for query in queries),
        runs=tuple(runs),
        unmatched_labels=tuple(filter(judge.matches_nothing, labels)),
    )


async def _measure(
    retriever: Retriever, queries: Sequence[Query], judge: Labeller, models: Sequence[str], note: Callable[[int], None]
) -> list[RerankerRun]:
    database = DatabaseThread("compare")
    done, noted_at = 0, 0.0

    async def advance(steps: int) -> None:
        nonlocal done, noted_at
        done += steps
        if time.monotonic() - noted_at >= PROGRESS_EVERY_S:
            await database.run(lambda: note(done))
            noted_at = time.monotonic()

    try:
        return await Bench(retriever, queries, judge, advance).measure(models)
    finally:
        await retriever.aclose()
        await database.aclose()
