"""The generated parts of the reference, from the product's own declarations. Django must be set up first."""

import argparse
import json
import re
from collections import defaultdict
from typing import get_type_hints

from django.conf import settings
from django.core.management import get_commands, load_command_class
from django.core.management.base import BaseCommand
from drf_spectacular.generators import SchemaGenerator

from calls.checks.kinds import Checks
from calls.scenarios.files.writing import json_schema
from reviews.analysis import score
from reviews.analysis.meanings import meanings
from reviews.report import NEVER_SCORED
from voicelab.profiles.controls import CONTROLS, ENGINE_NAMES, PLATFORMS, Group, Kind
from voicelab.workspaces.models import Role
from voicelab.workspaces.rights import PLATFORM_STAFF_MAY, RIGHTS, Right
from voicelab.workspaces.targets import Targets

# So many commands have these that the page says each once.
EXPLAINED_ONCE = {"json", "workspace", "max_cost"}


def _table(header, rows):
    head, *body = (f"| {' | '.join(row)} |\n" for row in (header, *rows))
    return "".join([head, "|---" * len(header) + "|\n", *body])


def _list(items):
    return "".join(f"- `{term}`: {text}\n" for term, text in items)


def _codes(names):
    return ", ".join(f"`{name}`" for name in names)


def _sentences(text):
    return re.split(r"(?<=\.) ", " ".join(text.split()))


def parser_of(name):
    return load_command_class(get_commands()[name], name).create_parser("voicelab", name)


def _command(name):
    parser = parser_of(name)
    djangos = load_command_class("django.core", name) if name == "migrate" else BaseCommand()
    left_out = EXPLAINED_ONCE | {action.dest for action in djangos.create_parser("voicelab", name)._actions}
    actions = [action for action in parser._actions if action.dest not in left_out]
    arguments = (
        argparse.HelpFormatter("")._format_args(action, action.dest.upper()).replace(" ...", "...")
        for action in actions
        if not action.option_strings
    )
    usage = re.sub(r"(\w+) \[\1\.\.\.\]", r"\1...", " ".join([name, *arguments]))
    options = [action.option_strings[0] for action in actions if action.option_strings]
    return usage, _sentences(parser.description)[0] + f" Takes {_codes(options)}." * bool(options)


def commands():
    return _list(_command(name) for name, app in sorted(get_commands().items()) if app in settings.LAB_APPS)


def _gist(operation):
    """Its first sentence, and any that starts on another method."""
    first, *rest = _sentences(operation["description"].partition("\n\n")[0])
    gist = " ".join([first, *(sentence for sentence in rest if sentence.startswith("POST"))])
    # The page says once what 409 means.
    return re.sub(r", or answers 409 [^.]*", "", gist)


def routes():
    said, items, of_chat = set(), [], []
    for path, operations in SchemaGenerator().get_schema(public=True)["paths"].items():
        route = f"`{', '.join(operations).upper()} {re.sub(r'{[a-z_]+}', 'ID', path)}`"
        if path.startswith("/api/chat/"):
            of_chat.append(route)
        # A view set describes its list and its rows with one sentence.
        elif news := [gist for gist in dict.fromkeys(map(_gist, operations.values())) if gist not in said]:
            items.append(([route], " ".join(news)))
            said.update(news)
        else:
            items[-1][0].append(route)
    items.append((of_chat, "[The chat API](chat.md)."))
    return "".join(f"- {', '.join(names)}: {text}\n" for names, text in items)


def _exceptions(control):
    """What it is on an engine, where that is not a parameter or the user's own text."""
    engines = defaultdict(list)
    for engine, name in ENGINE_NAMES.items():
        engines[control.kind_on(engine)].append(name)
    if len(engines[Kind.STEERING]) == len(ENGINE_NAMES):
        return "*Steering.*"
    if len(engines[Kind.UNSUPPORTED]) == len(ENGINE_NAMES) - 1:
        return f"*{next(name for name in ENGINE_NAMES.values() if name not in engines[Kind.UNSUPPORTED])} only.*"
    kinds = {"Steering": engines[Kind.STEERING], "Not": engines[Kind.UNSUPPORTED]}
    return " ".join(f"*{word} on {' and '.join(names)}.*" for word, names in kinds.items() if names)


def _control(control):
    allowed = re.sub(r"^(a (whole )?number from|one of( \"\",)?|text of) ", "", control.allowed.describe())
    others = (f"{json.dumps(value)} on {ENGINE_NAMES[engine]}" for engine, value in control.engine_defaults.items())
    default = ", or ".join([json.dumps(control.default), *others])
    usual = f"; default {default}" * (control.default != "")
    does = " ".join(_sentences(control.help)[:2])
    return f"- `{control.key}` ({allowed}{usual}): {does} {_exceptions(control)}".strip() + "\n"


def controls():
    return "\n".join(
        f"## {group}\n\n" + "".join(_control(control) for control in CONTROLS.values() if control.group is group)
        for group in Group
        if group is not Group.BUDGETS
    )


def budgets():
    return _list((each.key, f"{each.default:,}") for each in CONTROLS.values() if each.group is Group.BUDGETS)


def platforms():
    def named(setting):
        default = f" ({json.dumps(setting.default)})" * (setting.default is not None)
        return f"`{setting.name}`{default}" + " for an unfinished turn" * (setting.least_for_unfinished is not None)

    parts = []
    for platform in PLATFORMS.values():
        by_control = defaultdict(list)
        for setting in platform.parameters:
            by_control[setting.control].append(named(setting))
        others = by_control.pop(None, ())
        items = _list((control, ", ".join(names)) for control, names in by_control.items())
        parts.append(f"### {platform.name}\n\n{items}" + f"- Also {', '.join(others)}\n" * bool(others))
    return "\n".join(parts)


def rights():
    hints = get_type_hints(Right, include_extras=True)

    def granted_to(role):
        return " ".join(f"{hints[name].__metadata__[0]}." for name, least in RIGHTS.items() if least == role)

    rows = [(str(role.label), granted_to(role)) for role in Role]
    return _table(("Role", "May"), [*rows, ("Platform staff", f"{PLATFORM_STAFF_MAY}.")])


def penalties():
    far_over = score.MEDIAN_OVER_TARGET + score.MEDIAN_FAR_OVER_TARGET
    points = {
        "Turns with a fault": f"{score.ALL_TURNS_FAULTY} × their share of the caller's turns",
        "A median wait over the target": f"{score.MEDIAN_OVER_TARGET}, rising to {far_over} at twice the target",
        "A caller left unanswered at the end": score.UNANSWERED_AT_THE_END,
        "`call_failed`": score.CALL_FAILED,
        "`answers_own_echo`": score.ANSWERS_OWN_ECHO,
        "`long_instructions`": score.LONG_INSTRUCTIONS,
    }
    return _table(("For", "Points"), ((fault, str(lost)) for fault, lost in points.items()))


def scored_findings():
    return _list(item for item in meanings(Targets()).items() if item[0] not in NEVER_SCORED)


def unscored_findings():
    return _list(item for item in meanings(Targets()).items() if item[0] in NEVER_SCORED)


def _fields(kind, shape=None):
    """From the JSON Schema that `voicelab init` gives to editors."""
    schema = json.loads(json_schema(kind))
    return (schema["$defs"][shape] if shape else schema)["properties"]


def _bounds(field):
    """A text's greatest length is left to the schema and to the error message."""
    for form in (field, *field.get("anyOf", ())):
        if "enum" in form:
            return f"One of {_codes(form['enum'])}."
        if "maximum" in form:
            usual = f", by default {field['default']}" * bool(field.get("default"))
            return f"From {form['minimum']:,} to {form['maximum']:,}{usual}."
        if most := form.get("maxItems") or form.get("maxProperties"):
            return f"Up to {most}."
    return ""


def _keys(fields, but=()):
    texts = {key: f"{field.get('description', '')} {_bounds(field)}".strip() for key, field in fields.items()}
    return _list((key, text) for key, text in texts.items() if key not in but)


def scenario_keys():
    return _keys(_fields("scenario"), but=Checks.model_fields)


def step_keys():
    return _keys(_fields("scenario", "StepShape"), but=Checks.model_fields)


def caller_keys():
    return _keys(_fields("scenario", "CallerShape"))


def suite_keys():
    return _keys(_fields("suite"))


def check_keys():
    on_steps, step_limits = _fields("scenario", "StepShape"), _fields("scenario", "StepLimits")
    call_limits = [key for key in _fields("scenario", "Limits") if key not in step_limits]
    texts = {
        key: field["description"] + " *Whole call only.*" * (key not in on_steps)
        for key, field in _fields("scenario").items()
        if key in Checks.model_fields
    }
    texts["limits"] = f"{_codes(step_limits)}; and for the whole call, {_codes(call_limits)}."
    return _list(texts.items())
