"""Which server and model fill each role in a workspace."""

from dataclasses import dataclass, field

from django.conf import settings

from voicelab.inference.dialects import BUILT_IN, DIALECT_LABELS, ROLES
from voicelab.inference.dialects.client import Client
from voicelab.inference.dialects.kinds import DIALECTS
from voicelab.inference.models import ModelServer
from voicelab.modelserver.catalog import DEFAULT_MODELS


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    api_key: str = field(repr=False)
    model: str
    dialect: str
    # Of a speech server, where a profile names none.
    voice: str = ""

    @property
    def is_built_in(self) -> bool:
        return self.dialect == BUILT_IN

    @property
    def is_paid(self) -> bool:
        """Taken to charge for each request: a kind that nobody runs for themselves, or an unknown one, behind a key."""
        return self.dialect in ("openai", "cohere", "jina") and bool(self.api_key)

    @property
    def label(self) -> str:
        return DIALECT_LABELS[self.dialect]

    def client(self, *, background: bool = False) -> Client:
        """For listing, embedding and reranking in this server's dialect."""
        return DIALECTS[self.dialect](self.base_url, self.api_key, background=background)


@dataclass(frozen=True)
class Endpoints:
    chat: Endpoint
    transcription: Endpoint
    speech: Endpoint
    embedding: Endpoint
    rerank: Endpoint

    @property
    def any_is_paid(self) -> bool:
        return any(getattr(self, role).is_paid for role in ROLES)


def built_in_endpoint(role: str, model: str = "") -> Endpoint:
    return Endpoint(settings.MODEL_SERVER_URL, "", model or DEFAULT_MODELS[role], BUILT_IN)


def endpoint_of(server: ModelServer) -> Endpoint:
    if server.dialect == BUILT_IN:
        return built_in_endpoint(server.role, server.model)
    base_url = DIALECTS[server.dialect].base_url_of(server.address)
    return Endpoint(base_url, server.api_key, server.model, server.dialect, server.voice)


def endpoints_for(workspace_id: int) -> Endpoints:
    configured = {server.role: endpoint_of(server) for server in ModelServer.objects.filter(workspace_id=workspace_id)}
    return Endpoints(**{role: configured.get(role) or built_in_endpoint(role) for role in ROLES})
