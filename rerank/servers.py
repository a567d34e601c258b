"""What a workspace's model servers mean for its knowledge and its picks."""

from dataclasses import astuple, replace

from django.db import transaction
from django.db.models import F

from rerank.knowledge.space import current_space
from rerank.models import KnowledgeState
from rerank.retrieval.picks import effective_picks
from voicelab.inference.models import ModelServer
from voicelab.inference.servers import Endpoints, endpoints_for
from voicelab.inference.trials import try_connection
from voicelab.profiles.models import Profile
from voicelab.web.admin.connection_test import ConnectionTest

# The control by which a profile names something that a role's server must have.
NAMING_CONTROLS = {"chat": "model", "speech": "voice"}
NAMES_SHOWN = 5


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
    on_cascade = (settings for settings in naming.iterator() if settings.get("engine", "cascade") == "cascade")
    return sorted({settings[key] for settings in on_cascade} - {""})[:NAMES_SHOWN]


def try_role(workspace_id: int, role: str) -> ConnectionTest:
    """Try each model and voice that turns ask the role's server for."""
    endpoints = endpoints_for(workspace_id)
    endpoint = getattr(endpoints, role)
    asked = [replace(endpoint, model=model) for model in models_in_use(workspace_id, endpoints, role)]
    # The built-in server would download each of them.
    if not endpoint.is_built_in:
        asked += [replace(endpoint, **{NAMING_CONTROLS[role]: name}) for name in names_in_profiles(workspace_id, role)]
    tests = [try_connection(each, role) for each in dict.fromkeys(asked)]
    return ConnectionTest(all(test.ok for test in tests), " ".join(dict.fromkeys(test.message for test in tests)))


def _announce_change(workspace_id: int) -> None:
    """Start re-embedding if the embedding model is another, and make running retrievers read the servers again."""
    current_space(workspace_id)
    KnowledgeState.objects.filter(pk=workspace_id).update(servers_revision=F("servers_revision") + 1)
