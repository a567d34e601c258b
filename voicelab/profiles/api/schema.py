"""What the OpenAPI schema cannot work out by itself."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema

from voicelab.profiles.controls import CONTROLS, Between, Control, Flag, OneOf


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "voicelab.profiles.api.auth.TokenAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "`voicelab token` prints one."}


def value_schema(control: Control) -> dict[str, Any]:
    allowed = control.allowed
    if isinstance(allowed, Between):
        return {"type": "integer" if allowed.whole else "number", "minimum": allowed.low, "maximum": allowed.high}
    if isinstance(allowed, OneOf):
        return {"type": "string", "pattern": f"^({'|'.join(allowed.options)})$"}
    return {"type": "boolean" if isinstance(allowed, Flag) else "string"}


def settings_schema(*, nullable: bool = False) -> dict[str, Any]:
    extra = {"nullable": True} if nullable else {}
    properties = {
        key: {**value_schema(control), "description": control.help, **extra} for key, control in CONTROLS.items()
    }
    return {"type": "object", "properties": properties, "additionalProperties": False}


class LabSchema(AutoSchema):
    pass
