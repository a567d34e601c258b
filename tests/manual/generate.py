"""Rewrites the generated parts of the reference: `python -m tests.manual.generate`."""

import argparse
import os
import re

import django
from django.conf import settings
from django.core.management import get_commands, load_command_class
from django.core.management.base import BaseCommand

from tests.manual.pages import DOCS

PART = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
# The same on every command that has them, so the page says each once.
EXPLAINED_ONCE = {"json", "workspace"}
USAGE_WIDTH = 100


def parser_of(name):
    return load_command_class(get_commands()[name], name).create_parser("voicelab", name)


def _spelt(action):
    value = argparse.HelpFormatter("")._format_args(action, action.dest.upper())
    return f"{action.option_strings[0]} {value}".strip() if action.option_strings else value


def _command(name):
    parser = parser_of(name)
    djangos = load_command_class("django.core", name) if name == "migrate" else BaseCommand()
    inherited = {action.dest for action in djangos.create_parser("voicelab", name)._actions}
    actions = [action for action in parser._actions if action.dest not in inherited]
    usage = (f"[{_spelt(action)}]" if action.option_strings else _spelt(action) for action in actions)
    notes = "".join(
        f"- `{action.option_strings[0] if action.option_strings else _spelt(action)}`: {action.help % vars(action)}\n"
        for action in actions
        if action.help and action.dest not in EXPLAINED_ONCE
    )
    lines = [f"    voicelab {name}"]
    for part in usage:
        if len(lines[-1]) + len(part) >= USAGE_WIDTH:
            lines.append(" " * 7)
        lines[-1] += f" {part}"
    return "\n\n".join([f"## {name}", parser.description, "\n".join(lines), notes]).strip() + "\n"


def commands():
    return "\n".join(_command(name) for name, app in sorted(get_commands().items()) if app in settings.LAB_APPS)


def routes():
    from drf_spectacular.generators import SchemaGenerator

    rows, said = ["| Route | Does |\n|---|---|\n"], set()
    for path, operations in SchemaGenerator().get_schema(public=True)["paths"].items():
        openings = (" ".join(each["description"].partition("\n\n")[0].split()) for each in operations.values())
        # A view set describes its list and its rows with one sentence.
        news = [opening for opening in dict.fromkeys(openings) if opening not in said]
        said.update(news)
        route = f"{', '.join(operations).upper()} {re.sub(r'{[a-z_]+}', 'ID', path)}"
        rows.append(f"| `{route}` | {' '.join(news) or 'One of those.'} |\n")
    return "".join(rows)


def controls():
    from voicelab.profiles.controls.manual import render_manual

    return render_manual()


def rights():
    from voicelab.workspaces.rights import manual_table

    return manual_table().strip() + "\n"


WRITERS = {writer.__name__: writer for writer in (commands, routes, controls, rights)}


def regenerated(page):
    return PART.sub(lambda part: f"{part[1]}\n{WRITERS[part[2]]()}\n{part[3]}", page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    for page in (DOCS / "reference").glob("*.md"):
        page.write_text(regenerated(page), encoding="utf-8")
