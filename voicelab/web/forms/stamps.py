"""The hidden field that tells one drawing of a form from every other."""

import secrets
from typing import NamedTuple, Self

from django.core import signing

FIELD = "form_stamp"


class Stamp(NamedTuple):
    user_id: int
    workspace_id: int | None
    nonce: str

    @classmethod
    def new(cls, user_id: int, workspace_id: int | None) -> Self:
        return cls(user_id, workspace_id, secrets.token_urlsafe())

    @classmethod
    def read(cls, signed: str) -> Self | None:
        try:
            return cls(*signing.Signer(salt=FIELD).unsign_object(signed))
        except signing.BadSignature:
            return None

    def signed(self) -> str:
        return signing.Signer(salt=FIELD).sign_object(self)
