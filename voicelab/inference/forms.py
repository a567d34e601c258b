"""The form of a model server, which refuses what cannot work."""

from urllib.parse import urlsplit

import httpx
from django import forms
from django.core.exceptions import ValidationError
from unfold.widgets import UnfoldBooleanWidget

from voicelab.inference.dialects import BUILT_IN
from voicelab.inference.listing import list_models, missing_endpoint
from voicelab.inference.models import ModelServer
from voicelab.inference.servers import endpoint_of
from voicelab.web.admin.secret_forms import SecretField

SERVER_FIELDS = ["role", "dialect", "address", "model", "voice"]


class ServerForm(forms.ModelForm[ModelServer]):
    """The key is no model field of this form, so no page or history entry can show it."""

    new_key = SecretField("API key")
    remove_key = forms.BooleanField(label="Remove the saved key", required=False, widget=UnfoldBooleanWidget)
    warning: str | None = None

    class Meta:
        model = ModelServer
        fields = SERVER_FIELDS

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        saved, cleaned = self.instance, self.cleaned_data
        key = cleaned["new_key"] or ("" if cleaned["remove_key"] else saved.api_key)
        if key and not cleaned["new_key"] and not _same_origin(cleaned["address"], saved.address):
            raise ValidationError({"new_key": "The saved key is not sent to a new address. Enter a key, or remove it."})
        proposed = ModelServer(api_key=key, **{name: cleaned[name] for name in SERVER_FIELDS})
        self.warning = _validate_server(proposed)
        saved.api_key, cleaned["model"] = key, proposed.model


def _validate_server(server: ModelServer) -> str | None:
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


def _same_origin(address: str, other: str) -> bool:
    return address.lower().split("/")[:3] == other.lower().split("/")[:3]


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
