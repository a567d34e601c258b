"""The layers that a setting can come from, and the purposes that a call can have."""

import re
import reprlib
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.db import models

from voicelab.profiles.sources import BUILTIN, DRAFT


class Layer(models.TextChoices):
    """The live layers, widest first. The narrowest layer that holds a key wins."""

    WORKSPACE = "workspace", "Workspace"
    DEFAULT = "default", "Default profile"
    PURPOSE = "purpose", "Purpose"
    LINE = "line", "Line"
    CONTACT = "contact", "Contact"

    @property
    def narrower(self) -> list["Layer"]:
        scopes = list(Layer)
        return scopes[scopes.index(self) + 1 :]


class ProfileKey(NamedTuple):
    scope: str = Layer.DEFAULT
    target: str = ""

    @property
    def name(self) -> str:
        return layer_name(self.scope, self.target)


class Purpose(models.TextChoices):
    RECEPTION = "reception", "Reception"
    SUPPORT = "support", "Support"
    SALES = "sales", "Sales"
    FOLLOW_UP = "follow_up", "Follow-up"


def layer_name(scope: str, target: str = "") -> str:
    """How a layer is named to people, such as "Line +14155550100"."""
    if scope == Layer.PURPOSE and target:
        return f"{Purpose(target).label} purpose"
    label = {BUILTIN: "Built-in default", DRAFT: "Draft"}.get(scope) or Layer(scope).label
    return f"{label} {target}".strip()


def read_purpose(text: str) -> str:
    """A purpose as people write it, so that "Follow-up" is follow_up."""
    purpose = re.sub(r"[\s-]+", "_", text.strip().lower())
    if purpose not in Purpose.values:
        raise ValidationError(f"purpose must be one of {', '.join(Purpose.values)}, not {reprlib.repr(text)}.")
    return purpose


def read_scope(text: str) -> str:
    if text not in Layer.values:
        raise ValidationError(f"scope must be one of {', '.join(Layer.values)}, not {reprlib.repr(text)}.")
    return text
