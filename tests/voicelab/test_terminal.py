import io
import json

import pytest
from django.core.management import CommandError, call_command, get_commands, load_command_class

from voicelab.profiles.editing import put_profile
from voicelab.profiles.profile_file import import_profiles
from voicelab.terminal import LabCommand

ESCAPE = "\x1b[2J\x9b"
TRACE = {"id": "a", "status": "complete", "marks": [{"name": "speech_end", "at": 0}]}


def test_every_command_escapes_what_it_prints(settings):
    commands = [load_command_class(app, name) for name, app in get_commands().items() if app in settings.LAB_APPS]

    assert commands
    assert [command.__module__ for command in commands if not isinstance(command, LabCommand)] == []


@pytest.mark.parametrize(
    ("command", "suffix", "text"),
    [
        ("import_contacts", ".csv", f"number\n{ESCAPE}"),
        ("import_profiles", ".toml", f"[default]\n{json.dumps(ESCAPE)} = 1"),
        ("import_knowledge", ".txt", "We open at nine."),
        ("import_knowledge", ".csv", f"text,pinned\nWe open at nine.,{ESCAPE}"),
        ("compare_traces", ".json", json.dumps([TRACE])),
        ("compare_traces", ".json", "[]"),
    ],
)
def test_neither_a_files_name_nor_its_words_can_steer_the_terminal(workspace, tmp_path, capsys, command, suffix, text):
    (path := tmp_path / f"a{ESCAPE}{suffix}").write_text(text)

    try:
        call_command(command, path)
        printed = "".join(capsys.readouterr())
    except CommandError as error:
        printed = str(error)

    assert "[2J" in printed
    assert not {"\x1b", "\x9b"} & set(printed)


def test_an_export_is_escaped_without_loss(workspace):
    put_profile(workspace, "default", "", {"goal": "Greet \u2067דוד\u2069."})

    call_command("export_profiles", stdout=(exported := io.StringIO()))

    assert "\u2067" not in exported.getvalue()
    assert import_profiles(workspace, exported.getvalue().encode(), None).unchanged == 1
