"""Finding lines and contacts by number."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from voicelab.directory.models import Contact, Line
from voicelab.directory.numbers import IsStored, normalise_loosely, normalise_number
from voicelab.profiles.layers import Layer, read_purpose, read_scope
from voicelab.workspaces.access import Right, visible_workspaces
from voicelab.workspaces.models import Workspace

NUMBERED: dict[str, type[Line] | type[Contact]] = {Layer.LINE: Line, Layer.CONTACT: Contact}


def stored_in(workspace: Workspace, model: type[Line] | type[Contact]) -> IsStored:
    return lambda number: model.objects.filter(workspace=workspace, number=number).exists()


def read_number(workspace: Workspace, model: type[Line] | type[Contact], text: str) -> str:
    """A number that somebody typed or imported. It must be valid, unless the workspace already has it."""
    return normalise_number(text, workspace.region, stored_in(workspace, model))


def get_or_create_line(workspace: Workspace, number: str) -> Line:
    """For commands. Anything that acts for a user calls `line_for`."""
    return Line.objects.get_or_create(workspace=workspace, number=read_number(workspace, Line, number))[0]


def get_or_create_contact(workspace: Workspace, number: str) -> Contact:
    return Contact.objects.get_or_create(workspace=workspace, number=read_number(workspace, Contact, number))[0]


def get_or_create_caller(workspace: Workspace, number: str) -> Contact:
    """The contact for a real call, whose number need not be one that the numbering plans know yet."""
    return Contact.objects.get_or_create(workspace=workspace, number=normalise_loosely(number, workspace.region))[0]


def find_line(workspace: Workspace, number: str) -> Line:
    """The line with this number, or an unsaved one."""
    number = normalise_loosely(number, workspace.region)
    return Line.objects.filter(workspace=workspace, number=number).first() or Line(workspace=workspace, number=number)


def find_contact(workspace: Workspace, number: str) -> Contact:
    """The contact with this number, or an unsaved one."""
    number = normalise_loosely(number, workspace.region)
    return Contact.objects.filter(workspace=workspace, number=number).first() or Contact(
        workspace=workspace, number=number
    )


def line_for(workspace: Workspace, number: str, user: User | None) -> Line:
    """`find_line`, but a new line is stored if the user may add lines."""
    line = find_line(workspace, number)
    if line.pk is None and (user is None or visible_workspaces(user, Right.EDIT_DIRECTORY).contains(workspace)):
        return Line.objects.get_or_create(workspace=workspace, number=line.number)[0]
    return line


def read_target(workspace: Workspace, scope: str, target: str | None) -> str:
    """A layer's target in its stored form: a purpose, an E.164 number, or "" for the two layers that have none."""
    if read_scope(scope) == Layer.PURPOSE:
        return read_purpose(target or "")
    if scope in NUMBERED:
        if not target:
            raise ValidationError(f"A {scope} profile needs a phone number as its target, such as +14155550100.")
        return read_number(workspace, NUMBERED[scope], target)
    if target:
        raise ValidationError(f"The {scope} profile covers every call, so it takes no target.")
    return ""


def ensure_target(workspace: Workspace, scope: str, target: str, user: User | None) -> None:
    """Create the line or contact that a stored target names, if it is new."""
    if scope == Layer.CONTACT:
        Contact.objects.get_or_create(workspace=workspace, number=target)
    elif scope == Layer.LINE and line_for(workspace, target, user).pk is None:
        raise ValidationError(f"The workspace has no line {target}. An administrator can add it under Lines.")
