"""What an agent's secrets are called, and what they may hold."""

import re

from django.core.exceptions import ValidationError
from pydantic import Field

from voicelab.frozen import Frozen

MOST_CHARS = 20_000


class AgentSecrets(Frozen):
    """What an agent needs besides its address. Each transport reads the parts that it has a use for."""

    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    query: dict[str, str] = Field(default_factory=dict, repr=False)
    # Handed to the agent's own code: a stream's parameters, a request's data or a dispatch's metadata.
    parameters: dict[str, str] = Field(default_factory=dict, repr=False)
    caller_number: str = Field(default="", repr=False)
    username: str = Field(default="", repr=False)
    password: str = Field(default="", repr=False)
    api_key: str = Field(default="", repr=False)
    api_secret: str = Field(default="", repr=False)
    api_address: str = Field(
        default="", title="API address", description="A hosted platform's regional API or gateway, for the key above."
    )
    sip_server: str = Field(
        default="", title="SIP server", description="For Retell, if not its own: host or host:port."
    )
    # STUN and TURN addresses. A TURN server is given `username` and `password`.
    ice_servers: tuple[str, ...] = ()

    def hidden_in(self, text: str) -> str:
        """A far end may quote what it was sent, so its words pass through here before they are stored."""
        values = [*self.headers.values(), *self.query.values(), *self.parameters.values()]
        values += [value.split()[-1] for value in self.headers.values() if value.strip()]
        for value in sorted([*values, self.password, self.api_key, self.api_secret], key=len, reverse=True):
            # Anything shorter is no secret, and would be found inside ordinary words.
            if len(value) >= 6:
                text = text.replace(value, "[hidden]")
        return text


_ABOUT = {
    "headers": ("Headers", 'Sent when connecting, as JSON: {"Authorization": "Bearer …"}.'),
    "query": ("Query", 'Added to the address, as JSON: {"token": "…"}.'),
    "parameters": ("Parameters", "Handed to the agent's code with each call, as JSON: a stream's or a dispatch's."),
    "caller_number": ("Caller's number", "The number that the agent sees calling."),
    "username": ("Username", "For SIP, or a TURN server."),
    "password": ("Password", "For SIP, or a TURN server."),
    "api_key": ("API key", "For LiveKit, Vapi, Retell or ElevenLabs."),
    "api_secret": ("API secret", "For LiveKit."),
    "ice_servers": ("ICE servers", "STUN and TURN addresses, with spaces between. Without any, none is contacted."),
}
# The label and the help of each.
PARTS = {
    name: _ABOUT.get(name) or (field.title or name.replace("_", " ").capitalize(), field.description or "")
    for name, field in AgentSecrets.model_fields.items()
}


def saved_parts(secrets: AgentSecrets) -> list[str]:
    return list(secrets.model_dump(exclude_defaults=True))


def check_secrets(secrets: AgentSecrets) -> AgentSecrets:
    """Raises ValidationError, which never repeats a value."""
    parts = secrets.model_dump()
    if len(str(parts)) > MOST_CHARS:
        raise ValidationError(f"An agent's secrets may have {MOST_CHARS:,} characters in all.")
    if not all(re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) for name in secrets.headers):
        raise ValidationError({"headers": "A header's name has only plain letters, digits and hyphens."})
    if not all(value.isascii() for value in secrets.headers.values()):
        raise ValidationError({"headers": "A header's value has only plain letters, digits and signs."})
    for name, part in parts.items():
        texts = [*part, *part.values()] if isinstance(part, dict) else part if isinstance(part, tuple) else [part]
        if not all(str(text).isprintable() for text in texts):
            raise ValidationError({name: "A secret is one line, with no control characters."})
    return secrets
