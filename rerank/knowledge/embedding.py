"""Giving vectors to the facts and memories that have none."""

import time
from collections.abc import Callable, Sequence
from datetime import timedelta

from django.db import transaction

from rerank.knowledge.space import (
    PROBE_TEXT,
    UNSTEADY_VECTORS,
    confirm_space,
    current_space,
    next_revision,
    queue_embedding,
    state_of,
)
from rerank.models import Fact, KnowledgeState, Memory
from rerank.retrieval.alerts import report_fault, withdraw_fault
from voicelab.inference.connection import run_blocking
from voicelab.inference.dialects.client import Vectors
from voicelab.inference.faults import ModelFault, Refused
from voicelab.inference.servers import Endpoint
from voicelab.runtime.leases import expired, lease

BATCH_CHUNKS = 127
# A task gives its worker back this often, so that a large import does not hold up other work.
SHIFT_S = 15.0
LEASE = timedelta(seconds=90)
LEASE_POLL_S = 0.5


def embed_pending(workspace_id: int, *, for_s: float | None = None) -> int:
    """Embed what is waiting, and return how many chunks that was. Safe to run twice at once. Raises ModelFault."""
    started, embedded, surprises = time.monotonic(), 0, 0
    while for_s is None or time.monotonic() - started < for_s:
        state, endpoints = current_space(workspace_id)
        chunks = _next_batch(workspace_id)
        if not chunks:
            break
        vectors = run_blocking(_embed(endpoints.embedding, [PROBE_TEXT, *(chunk.passage for chunk in chunks)]))
        if confirm_space(state, vectors[0]):
            embedded += _store(state, chunks, vectors[1:])
        elif (surprises := surprises + 1) > 2:
            raise Refused(UNSTEADY_VECTORS)
    return embedded


def work_a_shift(workspace_id: int) -> None:
    """The task's work. After a fault, the sweeper tries again."""
    if not count_pending(workspace_id, at_most=1):
        return
    model = current_space(workspace_id)[1].embedding.model
    try:
        if not _embed_under_lease(workspace_id):
            return
    except ModelFault as fault:
        report_fault(workspace_id, "embedding", model, fault.cause)
        return
    withdraw_fault(workspace_id, "embedding", model)
    # Checked after the lease is released, to cover a task that gave up because this one held it.
    if count_pending(workspace_id, at_most=1):
        queue_embedding(workspace_id)


def finish_embedding(workspace_id: int, meanwhile: Callable[[], None]) -> None:
    """Return once nothing is waiting, whichever worker embeds it. Raises ModelFault."""
    while count_pending(workspace_id, at_most=1):
        if not _embed_under_lease(workspace_id):
            time.sleep(LEASE_POLL_S)
        meanwhile()


def count_pending(workspace_id: int, *, at_most: int | None = None) -> int:
    return sum(
        model.objects.filter(workspace_id=workspace_id, vector=None)[:at_most].count() for model in (Fact, Memory)
    )


def workspaces_with_pending() -> set[int]:
    return {
        workspace_id
        for model in (Fact, Memory)
        for workspace_id in model.objects.filter(vector=None).values_list("workspace_id", flat=True).distinct()
    }


def _embed_under_lease(workspace_id: int) -> bool:
    """One shift, or False if another worker is on one: two would embed the same chunks."""
    row = KnowledgeState.objects.filter(pk=state_of(workspace_id).pk)
    if not (ours := lease(row.filter(lease_until=None) | expired(row), LEASE)):
        return False
    try:
        embed_pending(workspace_id, for_s=SHIFT_S)
    finally:
        row.filter(lease_until=ours).update(lease_until=None)
    return True


def _next_batch(workspace_id: int) -> list[Fact | Memory]:
    """Newest first, so that something just written does not wait behind an import."""
    chunks: list[Fact | Memory] = []
    for model in (Memory, Fact):
        waiting = model.objects.filter(workspace_id=workspace_id, vector=None).order_by("-revision")
        chunks += waiting[: BATCH_CHUNKS - len(chunks)]
    return chunks


async def _embed(endpoint: Endpoint, texts: Sequence[str]) -> Vectors:
    async with endpoint.client(background=True) as client:
        return await client.embed(endpoint.model, texts)


@transaction.atomic
def _store(embedded_in: KnowledgeState, chunks: Sequence[Fact | Memory], vectors: Vectors) -> int:
    state = next_revision(embedded_in.pk)
    if state.space != embedded_in.space:
        return 0
    # A chunk that was edited meanwhile has another revision, and stays waiting.
    return sum(
        type(chunk)
        .objects.filter(pk=chunk.pk, revision=chunk.revision)
        .update(vector=vector.tobytes(), revision=state.revision)
        for chunk, vector in zip(chunks, vectors, strict=True)
    )
