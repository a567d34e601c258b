"""A workspace's vector space. Every stored vector belongs to the current one, so two models' vectors never meet."""

import uuid

import numpy as np
from django.db import transaction
from django.db.models import F

from rerank.models import Fact, KnowledgeState, Memory
from voicelab.inference.dialects.client import Vectors
from voicelab.inference.servers import Endpoint, Endpoints, endpoints_for
from voicelab.runtime.commits import queue_task

PROBE_TEXT = "Which model turned this sentence into numbers?"
# Batching and quantisation move one model's vector by about 0.01; another model's is far away.
SAME_MODEL_SIMILARITY = 0.95
UNSTEADY_VECTORS = "the server gives different vectors for the same text"


def state_of(workspace_id: int) -> KnowledgeState:
    return KnowledgeState.objects.get_or_create(workspace_id=workspace_id)[0]


def current_space(workspace_id: int) -> tuple[KnowledgeState, Endpoints]:
    """The state and the servers, in agreement: if another embedding model is now configured, the space starts over."""
    while True:
        state, endpoints = state_of(workspace_id), endpoints_for(workspace_id)
        embedder = _embedder_name(endpoints.embedding)
        if state.embedder == embedder:
            return state, endpoints
        _start_over(state, embedder)


def confirm_space(state: KnowledgeState, probe: Vectors) -> bool:
    """Whether the model that just embedded PROBE_TEXT is the one that made this space. If not, it starts over."""
    if state.probe is None:
        rows = KnowledgeState.objects.filter(pk=state.pk, space=state.space)
        rows.filter(probe=None).update(probe=probe.tobytes())
        state.probe = rows.values_list("probe", flat=True).first()
        if state.probe is None:
            return False
    known = np.frombuffer(state.probe, dtype=np.float32)
    if known.shape == probe.shape and known @ probe >= SAME_MODEL_SIMILARITY:
        return True
    _start_over(state, state.embedder)
    return False


def next_revision(workspace_id: int) -> KnowledgeState:
    """Lock the workspace's chunks until this transaction ends, and return the state with the revision to write."""
    rows = KnowledgeState.objects.filter(pk=workspace_id)
    if not rows.update(revision=F("revision") + 1):
        state_of(workspace_id)
        rows.update(revision=F("revision") + 1)
    return rows.get()


def queue_embedding(workspace_id: int) -> None:
    queue_task("rerank.tasks.embed_workspace", workspace_id)


def _embedder_name(endpoint: Endpoint) -> str:
    # The built-in server's port may change from one start to the next; its models do not.
    return endpoint.model if endpoint.is_built_in else f"{endpoint.model} at {endpoint.base_url}"


@transaction.atomic
def _start_over(state: KnowledgeState, embedder: str) -> None:
    # Conditional, so that of several processes that notice the same change only one erases.
    if KnowledgeState.objects.filter(pk=state.pk, space=state.space).update(
        space=uuid.uuid4(), embedder=embedder, probe=None
    ):
        erased = [
            model.objects.filter(workspace_id=state.pk).exclude(vector=None).update(vector=None)
            for model in (Fact, Memory)
        ]
        if any(erased):
            queue_embedding(state.pk)
