"""Asking a server, now, which models it has for a role."""

import asyncio
from dataclasses import dataclass

from rerank.dialects.faults import ModelFault
from rerank.dialects.kinds import DIALECTS
from rerank.dialects.transport import run_blocking
from rerank.servers import Endpoint

LISTING_TIMEOUT_S = 5.0


@dataclass(frozen=True)
class Listing:
    """`names` is None, and not empty, when the server could not say; `problem` then tells why."""

    names: tuple[str, ...] | None
    problem: str | None = None

    def refusal_of(self, name: str) -> str | None:
        if self.names is None:
            return f"“{name}” cannot be checked. {self.problem}"
        if name in self.names:
            return None
        return f"The server does not list “{name}”. It lists: {', '.join(self.names) or 'nothing for this role'}."


def missing_endpoint(endpoint: Endpoint, role: str) -> str | None:
    if role in DIALECTS[endpoint.dialect].roles:
        return None
    return f"{endpoint.label} has no {role} endpoint. Use another server for this role."


def list_models(endpoint: Endpoint, role: str) -> Listing:
    if problem := missing_endpoint(endpoint, role):
        return Listing(None, problem)
    try:
        return Listing(tuple(run_blocking(_names(endpoint, role))))
    except TimeoutError:
        cause = f"the server did not answer within {LISTING_TIMEOUT_S:g} s"
    except ModelFault as fault:
        cause = str(fault)
    return Listing(None, f"The {role} server's models could not be listed: {cause}.")


async def _names(endpoint: Endpoint, role: str) -> list[str]:
    async with endpoint.client() as client, asyncio.timeout(LISTING_TIMEOUT_S):
        return await (client.rerankers() if role == "rerank" else client.names(role))
