"""Asking a server, now, which models it has for a role."""

import asyncio
from dataclasses import dataclass, field

from voicelab.inference.connection import run_blocking
from voicelab.inference.dialects.kinds import DIALECTS
from voicelab.inference.faults import ModelFault
from voicelab.inference.servers import Endpoint

LISTING_TIMEOUT_S = 5.0
NO_RERANKERS = "It has no reranker. llama-server needs --reranking; Ollama and LM Studio have no rerank endpoint."


@dataclass(frozen=True)
class Listing:
    """`names` is None, and not empty, when the server could not say. `problem` tells why there are none."""

    names: tuple[str, ...] | None
    problem: str | None = None
    # The server's or the network's own words, for staff.
    said: str = ""
    # Announced dates, by model.
    shutdowns: dict[str, str] = field(default_factory=dict, compare=False)

    def in_words(self) -> str:
        return f"It lists: {', '.join(self.names)}." if self.names else str(self.problem)

    def refusal_of(self, name: str) -> str | None:
        if self.names is None:
            return f"“{name}” cannot be checked. {self.problem}"
        # Gemini lists each name under models/, and Ollama with its tag. Both answer to the bare name.
        is_listed = {name, f"models/{name}", f"{name}:latest"} & set(self.names)
        return None if is_listed else f"The server does not list “{name}”. {self.in_words()}"


def missing_endpoint(endpoint: Endpoint, role: str) -> str | None:
    if role in DIALECTS[endpoint.dialect].roles:
        return None
    return f"{endpoint.label} has no {role} endpoint. Use another server for this role."


def list_models(endpoint: Endpoint, role: str) -> Listing:
    if problem := missing_endpoint(endpoint, role):
        return Listing(None, problem)
    unlisted = f"The {role} server's models could not be listed"
    try:
        names, shutdowns = run_blocking(_names(endpoint, role))
    except TimeoutError:
        return Listing(None, f"{unlisted}: the server did not answer within {LISTING_TIMEOUT_S:g} s.")
    except ModelFault as fault:
        return Listing(None, f"{unlisted}: {fault.cause}.", fault.said)
    if names:
        return Listing(tuple(names), shutdowns=shutdowns)
    return Listing((), NO_RERANKERS if role == "rerank" else f"It has no {role} model.")


async def _names(endpoint: Endpoint, role: str) -> tuple[list[str], dict[str, str]]:
    async with endpoint.client() as client, asyncio.timeout(LISTING_TIMEOUT_S):
        if role == "rerank":
            return await client.rerankers(), {}
        models = [model for model in await client.listed() if client.may_serve(model, role)]
    return [model.id for model in models], {
        model.id: str(model.shutdown_date) for model in models if model.shutdown_date
    }
