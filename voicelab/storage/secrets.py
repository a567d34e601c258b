"""Keys at rest, encrypted under SECRET_KEY."""

import base64
import logging
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.db import models
from django.utils.crypto import salted_hmac

logger = logging.getLogger(__name__)

DUMP_PREFIX = "encrypted:"


def _derive(purpose: str) -> list[bytes]:
    secret_keys = [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    return [salted_hmac("voicelab", purpose, secret=key, algorithm="sha256").digest() for key in secret_keys]


def _cipher(purpose: str = "encryption") -> MultiFernet:
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key)) for key in _derive(purpose)])


def key_fingerprints() -> list[str]:
    """Names for the current secret key and its fallbacks, which give neither away."""
    return [digest.hex()[:16] for digest in _derive("fingerprint")]


def seal(text: str) -> str:
    """For a secret that must pass through a page. Under a key of its own, so no stored ciphertext can stand in."""
    return _cipher("sealing").encrypt(text.encode()).decode()


def unseal(sealed: str, within_s: int) -> str | None:
    """None if it was altered, or sealed longer ago."""
    try:
        return _cipher("sealing").decrypt(sealed.encode(), ttl=within_s).decode()
    except InvalidToken:
        return None


def encrypted_anew(ciphertext: str) -> str | None:
    """Under the current secret key, or None if neither that nor a fallback can read it."""
    try:
        return _cipher().rotate(ciphertext.encode()).decode()
    except InvalidToken:
        return None


class EncryptedTextField(models.TextField[str, str]):
    """Plain text in Python; ciphertext in the database and in dumps. Only "" can be matched by a filter."""

    def get_prep_value(self, value: Any) -> Any:
        text = super().get_prep_value(value)
        return _cipher().encrypt(text.encode()).decode() if text else text

    def from_db_value(self, value: str | None, expression: object, connection: object) -> str | None:
        return self._decrypt(value) if value else value

    def value_to_string(self, obj: models.Model) -> str:
        ciphertext = self.get_prep_value(self.value_from_object(obj))
        return DUMP_PREFIX + ciphertext if ciphertext else ""

    def to_python(self, value: Any) -> Any:
        text = super().to_python(value)
        return self._decrypt(text.removeprefix(DUMP_PREFIX)) if text and text.startswith(DUMP_PREFIX) else text

    def _decrypt(self, ciphertext: str) -> str:
        try:
            return _cipher().decrypt(ciphertext.encode()).decode()
        except InvalidToken:
            # Raising would also break the page on which the key can be entered again.
            logger.error("%s was saved under another SECRET_KEY. Restore that key, or enter the value again.", self)
            return ""
