"""The contacts that the Talk page offers to speak as."""

import re
from typing import Any

from django.db.models import Q

from voicelab.directory.models import Contact
from voicelab.workspaces.models import Workspace

CONTACTS_OFFERED = 20
WRITTEN_NUMBER = re.compile(r"[\d\s()+./-]+")


def matching_contacts(workspace: Workspace, typed: str = "") -> list[Contact]:
    """By a part of their name or number; the newest, if nothing is typed. Those named exactly so come first."""
    contacts = Contact.objects.filter(workspace=workspace).only("name", "number").order_by("-pk")
    if not typed:
        return list(contacts[:CONTACTS_OFFERED])
    matches = Q(name__icontains=typed)
    # A national number's leading zero is not stored.
    if WRITTEN_NUMBER.fullmatch(typed) and (digits := re.sub(r"\D", "", typed).lstrip("0")):
        matches |= Q(number__contains=digits)
    exact = contacts.filter(name__iexact=typed)[:CONTACTS_OFFERED]
    return list(dict.fromkeys([*exact, *contacts.filter(matches)[:CONTACTS_OFFERED]]))


def as_choice(contact: Contact) -> dict[str, Any]:
    return {"id": contact.pk, "name": contact.name, "number": contact.number, "label": str(contact)}
