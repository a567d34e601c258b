"""Schemathesis, with all its default checks, against every operation. SCHEMATHESIS_OPTIONS makes it go deeper."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import pytest

from calls.hosted.models import PlatformChange
from calls.models import Agent
from rerank.compare.running import run_comparison
from tests.calls.assistant.client import PNG, Chat
from tests.reviews import sample_call
from tests.reviews.stored import reviewed_call

QUICK = "--phases fuzzing --max-examples 4 --seed 1 --no-shrink"
OPTIONS = os.environ.get("SCHEMATHESIS_OPTIONS", QUICK)
NUMBER = "+14155550100"
# With few cases, some operations draw only ones that are rightly refused.
MOST_NEVER_ACCEPTED = 5
# There is no hosted agent here to accept these.
NEED_A_PLATFORM = ("/apply-to-agent/", "/platform-changes/{id}/undo/")


def plan_for(http, workspace, folder):
    """Makes a row for each route to aim at, and describes them as `steering` expects."""

    def made(path, body=None, **options):
        return http.post(f"/api/{path}/", json=body, **options).raise_for_status().json()["id"]

    def draft(**layer):
        return made("drafts", {"settings": {"end_silence_ms": 900}, **layer})

    def conversation():
        chat = Chat(http)
        chat.say("Hello")
        return chat

    files = {
        "take.wav": http.post("/api/chat/speech/", json={"text": "Hello."}).raise_for_status().content,
        "call.wav": sample_call.wav(sample_call.tracks()[: sample_call.RATE]),
        "photo.png": PNG,
        "hello.yaml": b"steps: [Hello]",
        "facts.txt": b"We open at nine.",
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    call, chat = reviewed_call(workspace), conversation()
    take = chat.upload("recordings", files["take.wav"]).raise_for_status().json()["recording_id"]
    made("rerank/facts", {"text": "We open at nine."})
    run_comparison(comparison := made("rerank/comparisons", {"queries": [{"text": "When do you open?"}]}))
    made("profiles", {"scope": "line", "target": NUMBER, "settings": {}})
    desk = Agent.objects.create(workspace=workspace, name="Desk", address="ws://127.0.0.1:1/")
    applied = PlatformChange.objects.create(workspace=workspace, agent=desk, before={}, after={})
    return {
        "number": NUMBER,
        "rows": {
            **{f"POST /api/calls/{{id}}/{step}/": made("calls/open") for step in ("events", "recording", "finish")},
            "/api/calls/": str(call.pk),
            # No generated case changes this contact's profile, so applying is no conflict.
            "POST /api/drafts/{id}/apply/": draft(scope="contact", target="+14155550199"),
            "/api/drafts/": draft(),
            "/api/changes/": http.get("/api/changes/").json()["results"][0]["id"],
            "/api/platform-changes/": applied.pk,
            "/api/runs/": made("runs/suite"),
            "/api/rerank/comparisons/": comparison,
            **{
                f"{method}/api/rerank/{kind}/": row_id
                for method in ("DELETE ", "")
                for kind, row_id in {
                    "facts": made("rerank/facts", {"text": f"{method}We close at five."}),
                    "memories": made("rerank/memories", {"contact": NUMBER, "text": f"{method}Has a dog."}),
                    "files": made("rerank/files", files={"file": (f"{method}hours.txt", f"{method}Closed today.")}),
                }.items()
            },
            "DELETE /api/chat/conversations/": conversation().id,
            "/api/chat/conversations/": chat.id,
            "/api/chat/recordings/": take,
            "/api/chat/stage/": str(uuid4()),
        },
        "values": {
            "draft": draft(),
            "drafts": [draft()],
            "agent": desk.name,
            "agents": ["Desk"],
            "scenario": "questions",
            "scenarios": ["questions"],
            "at_s": call.reviews.get().read_report().backchannels[0].at_s,
            "recording_id": None,
            "rag_rerank_model": "",
            "rag_rerank_voice_model": "",
        },
        "files": {
            "/api/chat/photos/": "photo.png",
            "/api/chat/": "take.wav",
            "/api/calls/": "call.wav",
            "/api/scenarios/": "hello.yaml",
            "/": "facts.txt",
        },
    }


@pytest.mark.timeout(400 if OPTIONS == QUICK else 0)
def test_every_operation_keeps_to_the_schema(http, workspace, administrator_token, tmp_path, monkeypatch):
    monkeypatch.setattr("calls.assistant.board.sockets.LONG_POLL_S", 0.01)
    # With no worker the queues only grow, and full ones would refuse everything.
    monkeypatch.setattr("calls.session.dialling.MOST_QUEUED_CALLS", 10**6)
    monkeypatch.setattr("reviews.tuning.runs.running.MOST_RUNNING", 10**6)
    (tmp_path / "plan.json").write_text(json.dumps(plan_for(http, workspace, tmp_path)))
    schema = http.get("/api/schema/?format=json").raise_for_status().json()
    (tmp_path / "schema.json").write_text(json.dumps(schema))
    command = [sys.executable, "-m", "schemathesis.cli", "run", "schema.json", "--url", str(http.base_url)]
    command += ["--header", f"Authorization: Bearer {administrator_token}"]
    command += ["--suppress-health-check", "too_slow", "--request-timeout", "120", *shlex.split(OPTIONS)]
    hooks = Path(__file__).with_name("steering.py")
    variables = {"SCHEMATHESIS_HOOKS": str(hooks), "PYTHONHASHSEED": "0", "no_proxy": "*"}

    finished = subprocess.run(command, cwd=tmp_path, env=os.environ | variables)

    assert finished.returncode == 0, "schemathesis found a fault; its report is in the captured output"
    answers = [json.loads(line) for line in (tmp_path / "answers.jsonl").read_text().splitlines()]
    operations = {f"{method.upper()} {path}" for path, methods in schema["paths"].items() for method in methods}
    # The token is not staff's, so that no generated address is saved.
    operations.remove("POST /api/agents/")
    assert not any(operation == "POST /api/agents/" and status < 300 for operation, status in answers)
    assert operations <= {operation for operation, status in answers if status not in (401, 403, 404)}
    never_accepted = operations - {operation for operation, status in answers if status < 300}
    assert sum(not name.endswith(NEED_A_PLATFORM) for name in never_accepted) <= MOST_NEVER_ACCEPTED, never_accepted
