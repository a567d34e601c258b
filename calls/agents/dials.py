"""All that a transport needs to reach an agent."""

from collections.abc import Mapping

from pydantic import JsonValue

from calls.hosted.accounts import secrets_of
from calls.models import Agent
from calls.phone.twilio_api import account_of, public_url
from calls.transports.outgoing.base import Dial


def dial_for(agent: Agent, call_id: str = "", settings: Mapping[str, JsonValue] | None = None) -> Dial:
    """Raises ValidationError for a phone number that the workspace has no way to ring."""
    secrets = secrets_of(agent)
    if agent.is_phone_number:
        public_url("")
        account = account_of(agent.workspace_id)
        own = {"username": account.account_sid, "password": account.auth_token}
        secrets = secrets.model_copy(update={**own, "caller_number": secrets.caller_number or account.from_number})
    return Dial(agent.address, secrets, call_id, settings or {})
