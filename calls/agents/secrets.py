"""What an agent's secrets are called, and what they may hold."""

import re

from django.core.exceptions import ValidationError

from calls.transports.outgoing.base import AgentSecrets

MOST_CHARS = 20_000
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
