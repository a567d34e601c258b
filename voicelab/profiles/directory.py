"""Finding lines and contacts by number."""

from voicelab.profiles.models import Contact, Line, Workspace
from voicelab.profiles.numbers import normalise_number


def get_or_create_line(workspace: Workspace, number: str) -> Line:
    return Line.objects.get_or_create(workspace=workspace, number=normalise_number(number, workspace.region))[0]


def get_or_create_contact(workspace: Workspace, number: str) -> Contact:
    return Contact.objects.get_or_create(workspace=workspace, number=normalise_number(number, workspace.region))[0]
