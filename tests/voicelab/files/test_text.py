"""Every reader of users' text files reads the same encodings, and refuses the rest with the cure."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from voicelab.directory.models import Contact
from voicelab.files.text import decode

SHEET = 'number,name\n+14155550123,"{}"\n'


@pytest.fixture
def import_page(client, operator):
    client.force_login(operator)
    return lambda data: client.post("/lab/contacts/import/", {"file": SimpleUploadedFile("c.csv", data)}, follow=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["Muñoz, Conceição, Søren Ødegård", "Þórður Määttä", "O’Brien – £5, 10 m², 20°C", "«\xa0café\xa0» „Spaß“"]
)
def test_the_documented_encodings_are_read(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *(("Иван Петров", "cp1251"), ("Γιώργος", "cp1253"), ("محمد", "cp1256"), ("山田太郎", "shift_jis")),
        *(("王伟", "gbk"), ("Łukasz Wałęsa", "cp1250"), ("Jiří Dvořák", "cp1250"), ("José", "mac_roman")),
        *(("Muñoz", "cp850"), ("José", "utf-16-le")),
    ],
)
def test_another_encoding_is_refused_with_the_cure(import_page, name, encoding):
    assert "choose CSV UTF-8" in import_page(SHEET.format(name).encode(encoding)).text
    assert not Contact.objects.exists()


def test_an_alphabet_that_passes_for_western_is_shown_as_it_was_read(import_page):
    page = import_page(SHEET.format("Ayşe Yılmaz").encode("cp1254")).text

    assert "read as Windows-1252" in page
    assert "Ayþe Yýlmaz" in page


@pytest.mark.parametrize("words", ["Muñoz", "नमस्ते", "Wałęsa"])
@pytest.mark.parametrize(
    ("command", "name", "text"),
    [
        (["import_contacts"], "a.csv", "number,name\n+14155550123,{}\n+14155550124,O@Brien"),
        (["import_profiles"], "a.toml", '[default]\ngoal = "{}"\ngreeting = "It@s me"'),
        (["import_knowledge"], "a.md", "# Hours\n{}\nIt@s open."),
        (["compare_rerankers", "--queries"], "a.csv", "query,label\n{},Hours\nIt@s open?,Hours"),
        (["compare_traces"], "a.json", '[\n"{}",\n"It@s"]'),
    ],
)
def test_a_stray_byte_in_utf_8_is_refused_by_its_line(workspace, tmp_path, command, name, text, words):
    (path := tmp_path / name).write_bytes(text.format(words).encode().replace(b"@", b"\x92"))

    with pytest.raises(CommandError, match=r"Line 3 has a stray byte.*Save it as UTF-8"):
        call_command(*command, path)
