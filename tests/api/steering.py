"""Hooks for the schemathesis process: they aim its cases at real rows, and excuse what no schema can express.

It reads `plan.json` from its working folder, and adds a line to `answers.jsonl` there for each answer.
"""

import json
import re
from collections import defaultdict
from pathlib import Path

import schemathesis
from schemathesis.core.failures import AcceptedNegativeData
from schemathesis.openapi.checks import RejectedPositiveData

PLAN = json.loads(Path("plan.json").read_text())
UUID = r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# By operation, the ids of the cases that were generated to fit the schema.
VALID_CASES = defaultdict(set)

# A request that fits the schema may still be refused with one of these. Any other refusal of one is a failure.
BEYOND_A_SCHEMA = [
    # It depends on stored rows.
    "has none with the id|no such recording|has no photo|no scenario named|no suite named|human_profile must be",
    "has no overlap at|replay suggests no change|nothing to apply|comparison is already running",
    "has no reviewed recording|has no API key|was imported before|no agent named|has sides to choose",
    "Only an agent on Vapi",
    # It depends on the model server.
    "The server does not list",
    # It depends on what a file holds.
    "not audio|not a recording|not a photo|not a kind of file|file is empty|no scenario to import|not a finished call",
    # A language is a code or an English name, in any letter case.
    "language must be",
    # It ties two query parameters together.
    "scope must be one of .*, not ''|takes no target|purpose must be one of",
    # An experiment's sides are counted over four fields.
    "number of sides must be",
    # It holds for every string, so the schema's description says it once.
    "null character|Null characters",
]


@schemathesis.hook
def before_load_schema(context, raw_schema):
    """No generated address may reach the Lab, which could connect to it."""
    del raw_schema["components"]["schemas"]["PlaceCallRequest"]["properties"]["agent_url"]


@schemathesis.hook
def before_call(context, case, kwargs):
    valid_cases = VALID_CASES[case.operation.label]
    if case.meta.generation.mode.is_positive:
        valid_cases.add(case.id)
    # A stateful run takes its ids from earlier answers, and expects a deleted row to stay away.
    if case.path_parameters and case.meta.phase.name != "stateful":
        _aim_at_a_row(case)
    for fields in (case.query, case.body):
        if isinstance(fields, dict):
            _pin_phone_numbers(fields)
            if case.id in valid_cases and len(valid_cases) % 4:
                _fill_with_real_values(case, fields, kwargs)


def _planned(table, case):
    """The first entry whose key begins the operation's name or its path."""
    return next(value for start, value in PLAN[table].items() if f" {start}" in f" {case.operation.label}")


def _aim_at_a_row(case):
    row_id = _planned("rows", case)
    for name, value in case.path_parameters.items():
        if re.fullmatch(r"-?[0-9]+" if isinstance(row_id, int) else UUID, str(value)):
            case.path_parameters[name] = row_id


def _pin_phone_numbers(fields):
    """No generated number may reach the Lab either. One that is too long is left, to be refused for its length."""
    for name in ("line", "contact", *(["target"] if fields.get("scope") in ("line", "contact") else [])):
        if isinstance(text := fields.get(name), str) and 0 < len(text) <= 40:
            fields[name] = PLAN["number"]


def _fill_with_real_values(case, fields, request_options):
    """Three valid cases in four get a real file, draft or name, which a generator would never hit on."""
    for name in fields.keys() & PLAN["values"].keys():
        fields[name] = PLAN["values"][name]
    if fields.get("photos"):
        fields.update(photos=[], text="What is in this photo?")
    for name in fields.keys() & {"file", "files"}:
        sample = Path(_planned("files", case))
        others = {other: value for other, value in fields.items() if other not in (name, "voice_file")}
        request_options.update(files={name: (sample.name, sample.read_bytes())}, data=others)


@schemathesis.hook
def after_call(context, case, response):
    with Path("answers.jsonl").open("a") as answers:
        print(json.dumps([f"{response.request.method} {case.path}", response.status_code]), file=answers)


@schemathesis.hook
def filter_failure(context, failure, case, response):
    if isinstance(failure, RejectedPositiveData):
        return not any(re.search(refusal, response.text) for refusal in BEYOND_A_SCHEMA)
    if isinstance(failure, AcceptedNegativeData):
        # Schemathesis judges a steered case anew, and then takes the bytes of its file for an invalid string.
        was_valid = case.id in VALID_CASES[case.operation.label]
        # A query parameter with no value counts as left out, as in `?request_id=&seq=`.
        return not was_valid and not re.search("=(&|$)", response.request.url)
    return True
