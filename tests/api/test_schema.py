import pytest
from drf_spectacular.validation import validate_schema
from jsonschema import Draft202012Validator

from reviews.tuning.runs import starting
from tests.reviews.tuning.world import play
from voicelab.profiles.drafts import create_draft

UUID = "6f1c0e52-3d0a-4b8e-9a57-0c2f4e8b7d13"
TURN = {"conversation_id": UUID, "request_id": UUID}


def faults(schema, component, value):
    rules = {"components": schema["components"], "$ref": f"#/components/schemas/{component}"}
    return [error.message for error in Draft202012Validator(rules).iter_errors(value)]


def test_the_schema_is_valid_openapi(schema):
    validate_schema(schema)


def test_an_operation_names_the_shared_refusals_and_its_own(schema):
    def statuses(path, method):
        return " ".join(sorted(schema["paths"][path][method]["responses"]))

    assert statuses("/api/controls/", "get") == "200 400 401 403 429 503"
    assert statuses("/api/calls/{id}/events/", "post") == "200 400 401 403 404 409 413 415 429 503"


@pytest.mark.parametrize(
    ("component", "allowed", "change"),
    [
        ("ProfileRequest", {"scope": "default", "settings": {}}, {"target": "sales"}),
        ("ProfileRequest", {"scope": "purpose", "target": "sales", "settings": {}}, {"target": "gossip"}),
        ("DraftRequest", {}, {"scope": "line"}),
        ("PatchedDraftChangesRequest", {"settings": {"engine": None}}, {"settings": {"greeting": "x" * 401}}),
        ("PlaceCallRequest", {"purpose": ""}, {"purpose": "gossip"}),
        ("PlaceCallRequest", {"set": {}}, {"settings": {}}),
        ("TuneRequest", {"set": {"end_silence_ms": 900}}, {"set": {"end_silence_ms": 9}}),
        ("SuiteRunRequest", {"thresholds": {"min_score": None}}, {"thresholds": {"loudness": 1}}),
        ("ExperimentRequest", {"drafts": [1]}, {"drafts": []}),
        ("ExperimentRequest", {"drafts": [1]}, {"calls_a_side": 1}),
        ("FactRequest", {"text": "Open."}, {"text": " \n"}),
        ("TurnRequestRequest", {**TURN, "text": "", "photos": ["0" * 64]}, {"photos": []}),
        ("StageReportRequest", {"request_id": UUID, "stage": "done", "detail": ""}, {"stage": "compacting"}),
        (
            "CallEventsRequest",
            {"first_seq": 0, "events": [{"type": "interruption", "at_s": 1}]},
            {"events": [{"type": "interruption", "at_s": 1, "stop_s": 1.79e9}]},
        ),
    ],
)
def test_the_schema_forbids_what_the_server_refuses(schema, component, allowed, change):
    assert not faults(schema, component, allowed)
    assert faults(schema, component, allowed | change)


def test_a_control_that_a_draft_resets_is_described_as_null(schema):
    assert not faults(schema, "Difference", {"key": "speed", "before": 1.1, "after": None})


def test_a_form_is_not_offered_null(schema):
    assert schema["components"]["schemas"]["TakeUploadRequest"]["properties"]["draft"]["type"] == "integer"


def test_each_kind_of_finished_run_fits_the_schema(schema, api, workspace):
    draft = create_draft(workspace, settings={"end_silence_ms": 900}, user=None)
    for run in (
        starting.start_tuning(workspace, draft=draft, max_calls=2),
        starting.start_experiment(workspace, [draft], calls_a_side=2),
        starting.start_suite(workspace),
    ):
        play(run)
        shown = api.get(f"/api/runs/{run.pk}/").json()

        assert shown["result"]
        assert not faults(schema, "Run", shown)
