"""The contacts spreadsheet and the profile file."""

import csv
import io
from functools import partial

import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rerank.knowledge.importing import import_file
from voicelab.directory import contacts_csv
from voicelab.directory.contacts_csv import import_contacts, read_contacts
from voicelab.directory.models import Contact
from voicelab.directory.numbers import normalise_number
from voicelab.files.spreadsheets import read_rows, write_rows
from voicelab.profiles import profile_file
from voicelab.profiles.applying import undo
from voicelab.profiles.editing import put_profile
from voicelab.profiles.models import Change, HumanProfile, Profile
from voicelab.profiles.profile_file import export_profiles, import_profiles
from voicelab.workspaces.models import Workspace

CONTACTS = {"+14155550123": {"name": "Muñoz, José", "language": "es"}, "+919876543210": {"name": "Asha"}}
CLEAN = 'number,name,language\n+14155550123,"Muñoz, José",es\n+919876543210,Asha,\n'
storable = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\x00"), max_size=30)


def exported(workspace):
    return "".join(export_profiles(workspace))


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r").encode(),
        "Phone\tFull Name\tLanguage\r\n4155550123\tMuñoz, José\tSpanish\r\n919876543210\tAsha\r\n".encode("utf-16"),
        "sep=;\nCustomers;;\n\n NAME ;Mobile No.;lang;Age\n"
        "Muñoz, José;(415) 555-0123;es-MX;3\n;;\nAsha;0091 98765 43210;;\n".encode(),
        'country code,phone,name,language\n1,4155550123.0,"Muñoz, José",español\n+91,="09876543210",Asha,\n'.encode(),
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(data):
    assert read_contacts(data, "US") == CONTACTS


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "No header row"),
        (b"name\nAsha\n", "must name the column number"),
        (b"PK\x03\x04\x00\x00", "not a text file"),
        (b"phone,mobile\n1,2\n", '"phone" and "mobile" could both be the number'),
        (b"number,name\n+14155550123,Rao, Asha\n", "Line 2 has more cells"),
        (
            b'number,name\n+14155550123,"Asha\n+14155550124,Ben\n',
            "Line 2 cannot be read as CSV: a quote is never closed",
        ),
        (b"number\n+14155550123\n9.19877E+11\n", "Line 3: .* scientific notation"),
        (b"number,language\n+14155550123,Elvish\n", "Line 2: .*not a known language"),
        (b"number,name\n+14155550123,Asha\n415 555 0123,Ben\n", "Line 3: .* another name"),
    ],
)
def test_a_sheet_that_cannot_be_trusted_is_refused_whole(workspace, data, cause):
    with pytest.raises(ValidationError, match=cause):
        import_contacts(workspace, data)
    assert not Contact.objects.exists()


def test_a_number_without_a_country_code_must_be_a_real_local_one():
    assert normalise_number("098765 43210", "IN") == "+919876543210"
    for foreign_or_unclear in ("9876543210", "555-0100", "+1 415 555 0100 ext. 4"):
        with pytest.raises(ValidationError):
            normalise_number(foreign_or_unclear, "US")


def test_importing_again_updates_and_an_empty_cell_erases_nothing(workspace, operator, signed_in):
    Contact.objects.create(workspace=workspace, number="+919876543210", language="mr", notes="Prefers mornings.")

    page = signed_in(operator).post(
        "/lab/contacts/import/", {"file": SimpleUploadedFile("c.csv", CLEAN.encode())}, follow=True
    )

    assert "1 added, 1 updated, 0 unchanged" in page.text
    assert Contact.objects.values_list("language", "notes").get(name="Asha") == ("mr", "Prefers mornings.")
    assert import_contacts(workspace, CLEAN.encode()).unchanged == 2


def test_a_column_under_its_own_name_wins_over_an_alias():
    assert read_contacts(b"comment,number,notes\nx,+14155550123,y\n", "US") == {"+14155550123": {"notes": "y"}}


@pytest.mark.parametrize("name", ["€²", "× \u200b😀", "Иванplain Ñ"])
def test_utf_8_is_never_taken_for_another_encoding(name):
    assert read_contacts(f"number,name\n+14155550123,{name}\n".encode(), "US") == {"+14155550123": {"name": name}}


def test_a_file_of_one_column_keeps_its_commas():
    [row] = read_rows(b"Text\nOpen Monday, Tuesday; closed Sunday\n", {"text": ()}, ["text"])

    assert row.cells == {"text": "Open Monday, Tuesday; closed Sunday"}


@given(st.lists(storable | st.sampled_from(["=1+1", " @SUM(A1)", "+1415", "-2", "\t=x"]), min_size=1, max_size=5))
def test_no_written_cell_can_run_as_a_formula(cells):
    text = "".join(write_rows(["cell"], [[cell] for cell in cells]))

    written = list(csv.reader(io.StringIO(text, newline="")))[1:]
    assert len(written) == len(cells)
    assert not any(cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) for [cell] in written)


def test_what_the_lab_writes_it_reads_back():
    text = "".join(write_rows(["number", "name"], [["+14155550123", "=cmd()"]]))

    assert read_contacts(text.encode(), "IN") == {"+14155550123": {"name": "=cmd()"}}


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(lines=st.lists(storable | st.sampled_from(['"""', "\\", "नमस्ते", "Ã©"]), max_size=4))
def test_any_text_survives_export_and_import(workspace, lines):
    put_profile(workspace, "default", "", {"instructions": "\n".join(lines)})

    assert import_profiles(workspace, exported(workspace).encode(), None).changed == 0


def test_an_export_rebuilds_the_profiles_in_another_workspace(furnished):
    put_profile(furnished, "workspace", "", {"human_profile": "Calm support", "interrupt_min_words": 0})
    put_profile(furnished, "purpose", "follow_up", {"goal": "Ask how it went.\nThank them.", "early_start": False})
    put_profile(furnished, "contact", "+14155550123", {"greeting": "", "speed": 0.8})
    other = Workspace.objects.create(name="Other")

    import_profiles(other, exported(furnished).encode(), None)

    assert exported(other) == exported(furnished)
    assert 'goal = """\nAsk how it went.\nThank them."""' in exported(other)
    assert HumanProfile.objects.filter(workspace=other).count() == 6
    assert Contact.objects.filter(workspace=other).count() == 1


def test_an_import_leaves_other_profiles_unless_pruning_and_can_be_undone(workspace):
    sales = put_profile(workspace, "purpose", "sales", {"energy": "high"})
    file = b"[default]\nspeed = 1.1\n"

    assert "left as they are: 1" in str(import_profiles(workspace, file, None))
    import_profiles(workspace, file, None, prune=True)
    assert Profile.objects.get(pk=sales.pk).settings == {}
    undo(Change.objects.first(), None)
    assert Profile.objects.get(pk=sales.pk).settings == {"energy": "high"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no profiles"),
        ("[default\n", "line 1"),
        ("speed = 1.1\n", '"speed" is not a table'),
        ("a = " + "[" * 5000, "nested"),
        (
            "[human_profile.New]\n[default]\nspeed = 1.1\n[purpose.sales]\nspeed = 9\n",
            r'purpose."sales"\]: speed must be',
        ),
        ('[line."+14155550100"]\n[line."415 555 0100"]\n', "already has a profile"),
        ("[human_profile.New]\ntemperature = 1\n", "temperature is not steering"),
        ("[human_profile.New]\n[human_profile.NEW]\n", "already has New"),
        ('[human_profile.New]\n[default]\nhuman_profile = "Old"\n', "one of New, not"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_profile_file_changes_nothing(workspace, text, cause):
    with pytest.raises(ValidationError, match=cause):
        import_profiles(workspace, text.encode(), None)
    assert not Profile.objects.exists()
    assert not HumanProfile.objects.filter(name="New").exists()


@pytest.mark.parametrize("country", ["91", "+91", "0091", "91.0", "in"])
@pytest.mark.parametrize("number", ["9876543210", "09876543210", "919876543210", "00919876543210", "+919876543210"])
def test_a_country_code_is_never_doubled(country, number):
    assert list(read_contacts(f"country code,phone\n{country},{number}".encode(), "US")) == ["+919876543210"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("999,9876543210", "not a country code"),
        ("Narnia,9876543210", "not a country code"),
        ("44,919876543210", "code 44"),
    ],
)
def test_a_country_code_that_is_unknown_or_contradicted_is_refused(row, cause):
    with pytest.raises(ValidationError, match=cause):
        read_contacts(f"country code,phone\n{row}".encode(), "US")


def test_an_import_counts_the_presets_that_it_changes_and_keeps_what_they_were(workspace):
    def imported(energy):
        return str(import_profiles(workspace, f'[human_profile.Mine]\nenergy = "{energy}"'.encode(), None))

    imported("high")

    assert imported("low").startswith("Human voice profiles: 1 changed.")
    assert "Human voice" not in imported("low")
    undo(Change.objects.first(), None)
    assert HumanProfile.objects.get(name="Mine").steering == {"energy": "high"}


def test_each_imported_profile_has_its_own_change_as_its_revision(workspace):
    administrator = User.objects.create_superuser("root")
    put_profile(workspace, "contact", "+14155550123", {"speed": 0.8})
    file = b'[human_profile.Mine]\n[contact."+14155550123"]\nspeed = 1.2\n[line."+14155550123"]\nhuman_profile = "MINE"'

    import_profiles(workspace, file, administrator)

    changes = {profile.scope: (profile, Change.objects.get(pk=profile.revision)) for profile in Profile.objects.all()}
    assert {scope: (profile.settings, change.before) for scope, (profile, change) in changes.items()} == {
        "contact": ({"speed": 1.2}, {"speed": 0.8}),
        "line": ({"human_profile": "Mine"}, {}),
    }
    for profile, change in changes.values():
        assert (change.scope, change.after, change.action) == (profile.scope, profile.settings, "import")
        assert (change.user, change.username, change.is_live) == (administrator, "root", True)


def test_a_contact_import_keeps_an_edit_made_while_it_ran(workspace, monkeypatch):
    Contact.objects.create(workspace=workspace, number="+919876543210")
    insert_rows = contacts_csv.insert_rows

    def edit_and_insert(*arguments, **options):
        Contact.objects.update(notes="Just typed.")
        insert_rows(*arguments, **options)

    monkeypatch.setattr(contacts_csv, "insert_rows", edit_and_insert)
    import_contacts(workspace, CLEAN.encode())

    assert Contact.objects.get(name="Asha").notes == "Just typed."


@pytest.mark.parametrize(
    ("run", "header", "row"),
    [
        (import_contacts, "number,name\n", "+9198{0:08d},Caller {0}\n"),
        (partial(import_profiles, user=None), "", '[contact."+9198{0:08d}"]\nhuman_profile = "Brisk"\n'),
        (lambda workspace, data: import_file(workspace.pk, f"{len(data)}.csv", data), "text\n", "Fact {0}\n"),
    ],
    ids=["contacts", "profiles", "knowledge"],
)
def test_a_longer_file_takes_no_more_statements_under_the_write_lock(workspace, run, header, row):
    def statements_for(numbers):
        with CaptureQueriesContext(connection) as statements:
            run(workspace, (header + "".join(map(row.format, numbers))).encode())
        return len(statements)

    HumanProfile.objects.create(workspace=workspace, name="Brisk")

    assert statements_for(range(2)) >= statements_for(range(2, 600))


def test_a_file_with_too_many_rows_is_refused(workspace, monkeypatch):
    for reader in (contacts_csv, profile_file):
        monkeypatch.setattr(reader, "MAX_IMPORT_ROWS", 1)

    with pytest.raises(ValidationError, match="more than 1 contacts"):
        import_contacts(workspace, CLEAN.encode())
    with pytest.raises(ValidationError, match="more than 1 line and contact profiles"):
        import_profiles(workspace, b'[line."+14155550100"]\n[contact."+14155550123"]', None)
