"""Which server and model fill each role in a workspace."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from django.conf import settings

from voicelab.inference.dialects import BUILT_IN, DIALECT_LABELS, ROLES
from voicelab.inference.dialects.client import Client
from voicelab.inference.dialects.kinds import DIALECTS
from voicelab.inference.dialects.transport import KEEP_ALIVE_S, connection_options
from voicelab.inference.models import ModelServer
from voicelab.modelserver.catalog import DEFAULT_MODELS

if TYPE_CHECKING:
    import openai


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    api_key: str = field(repr=False)
    model: str
    dialect: str

    @property
    def is_built_in(self) -> bool:
        return self.dialect == BUILT_IN

    @property
    def label(self) -> str:
        return DIALECT_LABELS[self.dialect]

    def client(self, *, background: bool = False) -> Client:
        """For listing, embedding and reranking in this server's dialect."""
        return DIALECTS[self.dialect](self.base_url, self.api_key, background=background)

    def async_client(self) -> "openai.AsyncOpenAI":
        """For chat, transcription and speech. It keeps its connections between turns and never retries."""
        import httpx2
        import openai

        return openai.AsyncOpenAI(
            base_url=self.base_url,
            # Never empty, or the library would send this server the OPENAI_API_KEY of the environment.
            api_key=self.api_key or "none",
            max_retries=0,
            http_client=openai.DefaultAsyncHttpxClient(
                limits=httpx2.Limits(max_connections=100, keepalive_expiry=KEEP_ALIVE_S),
                **connection_options(self.base_url),
            ),
        )


@dataclass(frozen=True)
class Endpoints:
    chat: Endpoint
    transcription: Endpoint
    speech: Endpoint
    embedding: Endpoint
    rerank: Endpoint


def built_in_endpoint(role: str, model: str = "") -> Endpoint:
    return Endpoint(settings.MODEL_SERVER_URL, "", model or DEFAULT_MODELS[role], BUILT_IN)


def endpoint_of(server: ModelServer) -> Endpoint:
    if server.dialect == BUILT_IN:
        return built_in_endpoint(server.role, server.model)
    return Endpoint(DIALECTS[server.dialect].base_url_of(server.address), server.api_key, server.model, server.dialect)


def endpoints_for(workspace_id: int) -> Endpoints:
    configured = {server.role: endpoint_of(server) for server in ModelServer.objects.filter(workspace_id=workspace_id)}
    return Endpoints(**{role: configured.get(role) or built_in_endpoint(role) for role in ROLES})
