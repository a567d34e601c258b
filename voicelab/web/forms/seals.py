"""Forms and their answers hold passwords and tokens, so they are stored under a secret that only the browser keeps."""

import base64
import json
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


@dataclass(frozen=True)
class Seal:
    secret: str

    @property
    def digest(self) -> str:
        """The key of the `SealedForm` row."""
        return self._derive("row").hex()

    def close(self, content: Any) -> str:
        return self._cipher().encrypt(json.dumps(content).encode()).decode()

    def open(self, sealed: str, within: timedelta) -> Any:
        """None once it is older than `within`."""
        try:
            return json.loads(self._cipher().decrypt(sealed, ttl=int(within.total_seconds())))
        except InvalidToken:
            return None

    def _cipher(self) -> Fernet:
        return Fernet(base64.urlsafe_b64encode(self._derive("cipher")))

    def _derive(self, purpose: str) -> bytes:
        return salted_hmac(f"voicelab.web.forms.{purpose}", self.secret, algorithm="sha256").digest()
