"""Importing contacts from a spreadsheet."""

from collections import defaultdict
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db import transaction

from voicelab.directory.finding import stored_in
from voicelab.directory.language_names import language_code
from voicelab.directory.models import Contact
from voicelab.directory.numbers import IsStored, normalise_in_country, normalise_number
from voicelab.files.problems import Problems
from voicelab.files.spreadsheets import read_rows
from voicelab.storage.bulk import MAX_IMPORT_ROWS, insert_rows
from voicelab.workspaces.models import Workspace

COLUMNS = {
    "number": (
        *("phone", "phone number", "phone no", "telephone", "telephone number", "tel", "contact number"),
        *("mobile", "mobile number", "mobile no", "mobile phone", "cell", "cell phone", "phone 1 value"),
    ),
    "name": ("full name", "contact name", "customer name", "customer"),
    "first name": ("given name", "forename"),
    "last name": ("family name", "surname"),
    "country code": ("dial code", "calling code"),
    "country": ("country name", "country/region", "nation"),
    "city": ("town",),
    "state": ("province", "region", "state/province"),
    "language": ("preferred language", "lang"),
    "notes": ("note", "comments", "comment", "remarks"),
}
_DETAILS = ("name", "city", "state", "language", "notes")
_MAX_CHARS = {name: getattr(Contact, name).field.max_length for name in _DETAILS}


@dataclass(frozen=True)
class ContactsImported:
    added: int
    updated: int
    unchanged: int

    def __str__(self) -> str:
        return f"Contacts: {self.added:,} added, {self.updated:,} updated, {self.unchanged:,} unchanged."


def _read_contact(cells: dict[str, str], region: str, is_stored: IsStored | None) -> tuple[str, dict[str, str]]:
    """A row's number, and the details that it fills in."""
    number = cells["number"]
    if not number:
        raise ValidationError("the number is empty.")
    full_name = cells.get("name") or f"{cells.get('first name', '')} {cells.get('last name', '')}".strip()
    details = {name: text for name, text in {**cells, "name": full_name}.items() if name in _DETAILS and text}
    if "language" in details:
        details["language"] = language_code(details["language"])
    for name, text in details.items():
        if len(text) > _MAX_CHARS[name]:
            raise ValidationError(f"the {name} is over {_MAX_CHARS[name]:,} characters.")
    if (country := cells.get("country code") or cells.get("country")) and "+" not in number:
        return normalise_in_country(number, country), details
    return normalise_number(number, region, is_stored), details


def read_contacts(data: bytes, region: str, is_stored: IsStored | None = None) -> dict[str, dict[str, str]]:
    """Details by E.164 number. Rows for one number are merged, unless they disagree."""
    contacts: dict[str, dict[str, str]] = {}
    problems = Problems()
    for row in read_rows(data, COLUMNS, required=["number"]):
        with problems.at(f"Line {row.line}"):
            number, details = _read_contact(row.cells, region, is_stored)
            known = contacts.setdefault(number, {})
            if clash := [name for name, text in details.items() if known.get(name, text) != text]:
                raise ValidationError(f"{number} is on an earlier line with another {clash[0]}.")
            known.update(details)
        if len(contacts) > MAX_IMPORT_ROWS:
            raise ValidationError(f"The file has more than {MAX_IMPORT_ROWS:,} contacts. Split it.")
    problems.raise_any()
    return contacts


def import_contacts(workspace: Workspace, data: bytes) -> ContactsImported:
    """All rows or none. An empty cell leaves what the Lab already knows."""
    given = read_contacts(data, workspace.region, stored_in(workspace, Contact))
    rows = Contact.objects.filter(workspace=workspace).values("number", *_DETAILS)
    known = {row["number"]: row for row in rows.iterator() if row["number"] in given}
    # Only the details that a row fills in are written, so an edit made to another meanwhile is kept.
    by_details: dict[tuple[str, ...], list[list[str]]] = defaultdict(list)
    for number, details in given.items():
        if number not in known or not details.items() <= known[number].items():
            by_details[tuple(details)].append([number, *details.values()])
    with transaction.atomic():
        for names, changed in by_details.items():
            template = Contact(workspace=workspace)
            insert_rows(template, ["number", *names], changed, unique=["workspace", "number"], update=names)
    added, written = len(given) - len(known), sum(map(len, by_details.values()))
    return ContactsImported(added=added, updated=written - added, unchanged=len(given) - written)
