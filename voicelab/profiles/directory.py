"""Finding lines and contacts by number."""

from django.core.exceptions import ValidationError

from voicelab.profiles.lookups import rows_among
from voicelab.profiles.models import Contact, Line, Workspace
from voicelab.profiles.numbers import normalise_number
from voicelab.profiles.scopes import Scope, read_purpose, read_scope

NUMBERED: dict[str, type[Line] | type[Contact]] = {Scope.LINE: Line, Scope.CONTACT: Contact}


def get_or_create_line(workspace: Workspace, number: str) -> Line:
    return Line.objects.get_or_create(workspace=workspace, number=normalise_number(number, workspace.region))[0]


def get_or_create_contact(workspace: Workspace, number: str) -> Contact:
    return Contact.objects.get_or_create(workspace=workspace, number=normalise_number(number, workspace.region))[0]


def find_line(workspace: Workspace, number: str) -> Line:
    """The line with this number, or an unsaved one."""
    number = normalise_number(number, workspace.region)
    known = rows_among(Line, workspace, number=[number])
    return known[0] if known else Line(workspace=workspace, number=number)


def find_contact(workspace: Workspace, number: str) -> Contact:
    """The contact with this number, or an unsaved one."""
    number = normalise_number(number, workspace.region)
    known = rows_among(Contact, workspace, number=[number])
    return known[0] if known else Contact(workspace=workspace, number=number)


def read_target(workspace: Workspace, scope: str, target: str | None) -> str:
    """A layer's target in its stored form: a purpose, an E.164 number, or "" for the two layers that have none."""
    if read_scope(scope) == Scope.PURPOSE:
        return read_purpose(target or "")
    if scope in NUMBERED:
        if not target:
            raise ValidationError(f"A {scope} profile needs a phone number as its target, such as +14155550100.")
        return normalise_number(target, workspace.region)
    if target:
        raise ValidationError(f"The {scope} profile covers every call, so it takes no target.")
    return ""


def ensure_target(workspace: Workspace, scope: str, target: str | None) -> str:
    """`read_target`, creating the line or contact if it is new."""
    target = read_target(workspace, scope, target)
    if scope in NUMBERED:
        NUMBERED[scope].objects.get_or_create(workspace=workspace, number=target)
    return target
