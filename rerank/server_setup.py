"""Checking, saving and testing a workspace's model servers. Callers see to it that only platform staff do so."""

import asyncio
import time
from dataclasses import astuple, dataclass, replace
from urllib.parse import urlsplit

import httpx
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F

from rerank.knowledge.space import current_space
from rerank.models import KnowledgeState
from rerank.retrieval.picks import effective_picks
from voicelab.inference.dialects import BUILT_IN
from voicelab.inference.dialects.client import PROBE_PASSAGES, PROBE_QUERY
from voicelab.inference.dialects.faults import ModelFault
from voicelab.inference.dialects.shapes import Completion
from voicelab.inference.dialects.transport import run_blocking
from voicelab.inference.listing import list_models, missing_endpoint
from voicelab.inference.models import ModelServer
from voicelab.inference.servers import Endpoint, Endpoints, endpoint_of, endpoints_for
from voicelab.profiles.models import Profile

# The first request may have to load the model.
TRIAL_TIMEOUT_S = 60.0
# The control by which a profile names something that a role's server must have.
NAMING_CONTROLS = {"chat": "model", "speech": "voice"}
NAMES_SHOWN = 5


@dataclass(frozen=True)
class ConnectionTest:
    ok: bool
    message: str


def validate_server(server: ModelServer) -> str | None:
    """Refuse what cannot work, and fill in the model if the server has only one.

    A server that is away may still be saved. What could then not be checked is returned as a warning.
    """
    _validate_address(server)
    endpoint = endpoint_of(server)
    if problem := missing_endpoint(endpoint, server.role):
        raise ValidationError({"dialect": problem})
    listing = list_models(endpoint, server.role)
    if listing.names is None:
        if endpoint.model:
            return listing.problem
        raise ValidationError({"model": f"Name the model. {listing.problem}"})
    if not endpoint.model and len(listing.names) == 1:
        server.model = listing.names[0]
    elif not endpoint.model:
        raise ValidationError({"model": f"Name the model. {listing.in_words()}"})
    elif refusal := listing.refusal_of(endpoint.model):
        raise ValidationError({"model": refusal})
    return None


@transaction.atomic
def save_server(server: ModelServer) -> ModelServer:
    server.save()
    _announce_change(server.workspace_id)
    return server


@transaction.atomic
def delete_server(server: ModelServer) -> None:
    """Its role goes back to the built-in server."""
    server.delete()
    _announce_change(server.workspace_id)


def models_in_use(workspace_id: int, endpoints: Endpoints, role: str) -> list[str]:
    """What turns ask this role's server for. The picks come before a rerank server's own model."""
    if role == "rerank":
        return list(dict.fromkeys(astuple(effective_picks(workspace_id))))
    return [getattr(endpoints, role).model]


def names_in_profiles(workspace_id: int, role: str) -> list[str]:
    """Some of the models or voices that live profiles ask this role's server for."""
    if not (key := NAMING_CONTROLS.get(role)):
        return []
    naming = Profile.objects.filter(workspace=workspace_id, settings__has_key=key).values_list("settings", flat=True)
    return sorted({settings[key] for settings in naming.iterator()} - {""})[:NAMES_SHOWN]


def try_role(workspace_id: int, role: str) -> ConnectionTest:
    """Try each model that turns ask the role's server for."""
    endpoints = endpoints_for(workspace_id)
    tests = [
        try_connection(replace(getattr(endpoints, role), model=model), role)
        for model in models_in_use(workspace_id, endpoints, role)
    ]
    return ConnectionTest(all(test.ok for test in tests), " ".join(dict.fromkeys(test.message for test in tests)))


def try_connection(endpoint: Endpoint, role: str) -> ConnectionTest:
    """List the models and, for the roles that take text, make one real request."""
    listing = list_models(endpoint, role)
    if listing.names is None:
        return ConnectionTest(False, f"{listing.problem} {listing.said}".strip())
    if refusal := listing.refusal_of(endpoint.model):
        return ConnectionTest(False, refusal)
    started = time.monotonic()
    try:
        outcome = run_blocking(_trial(endpoint, role))
    except TimeoutError:
        return ConnectionTest(False, f"{endpoint.model} is listed, but did not answer within {TRIAL_TIMEOUT_S:g} s.")
    except ModelFault as fault:
        return ConnectionTest(False, f"{endpoint.model} is listed, but {fault}. {fault.said}".strip())
    if outcome is None:
        return ConnectionTest(True, f"{endpoint.model} is listed. No audio was tried. {listing.in_words()}")
    took_ms = (time.monotonic() - started) * 1000
    return ConnectionTest(True, f"{endpoint.model} {outcome} in {took_ms:.0f} ms. {listing.in_words()}")


def same_origin(address: str, other: str) -> bool:
    return address.lower().split("/")[:3] == other.lower().split("/")[:3]


async def _trial(endpoint: Endpoint, role: str) -> str | None:
    async with endpoint.client() as client, asyncio.timeout(TRIAL_TIMEOUT_S):
        if role == "rerank":
            await client.rerank(endpoint.model, PROBE_QUERY, PROBE_PASSAGES)
            return "ranked two passages"
        if role == "embedding":
            vectors = await client.embed(endpoint.model, [PROBE_QUERY])
            return f"made a vector of {vectors.shape[1]} dimensions"
        if role == "chat":
            body = {"model": endpoint.model, "messages": [{"role": "user", "content": "Say hello."}], "max_tokens": 1}
            await client.transport.post(f"{endpoint.base_url}/chat/completions", Completion, body)
            return "gave a first token"
    return None


def _validate_address(server: ModelServer) -> None:
    if server.dialect == BUILT_IN:
        if server.address or server.api_key:
            raise ValidationError({"dialect": "The built-in server takes no address and no key."})
        return
    try:
        parts = urlsplit(server.address)
        is_url = parts.scheme in ("http", "https") and bool(httpx.URL(server.address).host) and parts.port != 0
    except (ValueError, httpx.InvalidURL):
        is_url = False
    if not is_url or " " in server.address:
        raise ValidationError({"address": "Give the server's address, such as http://192.168.1.20:8080."})
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValidationError({"address": "Leave out passwords, ? and #. A key goes in its own field, encrypted."})


def _announce_change(workspace_id: int) -> None:
    """Start re-embedding if the embedding model is another, and make running retrievers read the servers again."""
    current_space(workspace_id)
    KnowledgeState.objects.filter(pk=workspace_id).update(servers_revision=F("servers_revision") + 1)
