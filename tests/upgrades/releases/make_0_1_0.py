"""Made 0.1.0.tar.xz: what a Lab of that version leaves behind, with a row in every table.

It runs that version's code, on servers of its own, and needs PostgreSQL's programs:

    git worktree add --detach ../release fa30c08
    (cd ../release && PYTHONPATH=. uv run python "$OLDPWD/tests/upgrades/releases/make_0_1_0.py")

The calls of runs are simulated by that version's tests. Every name, number, password and key is made up.
"""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from importlib import import_module
from pathlib import Path
from uuid import uuid4

import django

CONTACT, LINE = "+14155550123", "+14155550100"
# Port 0 refuses every connection.
NOWHERE = "http://127.0.0.1:0"
KEY = "sk-saved-by-the-release"


def main():
    assert subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).startswith("fa30c08")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for variable in ("DATABASE_URL", "REDIS_URL", "STORAGE_URL", "SECRET_KEY", "PUBLIC_URL"):
            os.environ.pop(variable, None)
        os.environ.update(VOICELAB_HOME=str(folder / "home"), DJANGO_SETTINGS_MODULE="voicelab.settings")
        assert Path(import_module("voicelab").__file__).is_relative_to(Path.cwd())
        voicelab("migrate", "--verbosity", "0")
        django.setup()
        (folder / "answers.json").write_text(json.dumps(fill_with_a_model_server()))
        voicelab("backup", folder / "backup.zip")
        dump_through_postgresql(folder)
        shutil.rmtree(folder / "home" / "run")
        with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz"), "w:xz") as archive:
            for path in sorted(folder.iterdir()):
                archive.add(path, path.name, filter=without_owner)


def without_owner(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def voicelab(*arguments, **variables):
    subprocess.run([sys.executable, "-m", "voicelab", *arguments], env=os.environ | variables, check=True)


def dump_through_postgresql(folder):
    from tests.support.backends import Postgres, find_program

    with Postgres() as server:
        url = server.new_url()
        voicelab("restore", folder / "backup.zip", DATABASE_URL=url)
        dump = subprocess.check_output([find_program("pg_dump"), "--inserts", "--no-owner", url], text=True)
    # Without psql's own commands, any client can load it.
    (folder / "postgresql.sql").write_text("".join(line for line in dump.splitlines(True) if line[0] != "\\"))


def fill_with_a_model_server():
    from django.conf import settings
    from django.db import connection

    from tests.support.servers import answers, serve_asgi
    from tests.support.waiting import wait_until
    from voicelab.network import free_port
    from voicelab.processes.supervisor import Child

    port = free_port()
    models = Child("model server", ["voicelab.modelserver", "--port", str(port)])
    models.start()
    try:
        wait_until(lambda: answers(f"http://127.0.0.1:{port}/health"), "the model server", 300)
        settings.MODEL_SERVER_URL = f"http://127.0.0.1:{port}/v1"
        with serve_asgi(import_module("voicelab.asgi").application) as url:
            return fill(url)
    finally:
        models.kill()
        connection.close()


def fill(url):
    """Gives a token, and what the API answered to it about each call, run and draft."""
    import httpx
    from django.apps import apps

    from voicelab.first_run import prepare_home
    from voicelab.profiles.tokens import issue_token

    workspace, administrator = prepare_home()
    token = issue_token(workspace, administrator, name="kept")
    api = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=600, trust_env=False)
    contact = add_directory(workspace, administrator)
    add_knowledge(workspace, contact)
    add_chat(api)
    add_calls(workspace, contact, administrator, api)
    add_runs(workspace, administrator)
    add_accounts(administrator)
    empty = [model for model in apps.get_models(include_auto_created=True) if not model._base_manager.exists()]
    assert not empty, empty
    kinds = {"calls": "calls.Call", "runs": "tuning.Run", "drafts": "profiles.Draft"}
    paths = [
        f"/api/{kind}/{row.pk}/"
        for kind, label in kinds.items()
        for row in apps.get_model(label).objects.filter(workspace=workspace)
    ]
    return {"token": token, "key": KEY, "api": {path: api.get(path).raise_for_status().json() for path in paths}}


def add_directory(workspace, administrator):
    from django.contrib.admin.models import ADDITION, LogEntry
    from django.contrib.auth.models import Group, Permission, User
    from django.test import Client

    from voicelab.profiles.applying import apply_draft, undo
    from voicelab.profiles.drafts import create_draft
    from voicelab.profiles.editing import put_profile
    from voicelab.profiles.models import Contact, Line, Role
    from voicelab.profiles.tokens import issue_token
    from voicelab.profiles.workspaces import add_member

    contact = Contact.objects.create(workspace=workspace, number=CONTACT, name="Zoë", city="Pune", notes="Line\nbreak")
    Line.objects.create(workspace=workspace, number=LINE, name="Front desk", purpose="support")
    put_profile(workspace, "line", LINE, {"speed": 1.1}, administrator)
    put_profile(workspace, "contact", CONTACT, {"end_silence_ms": 900}, administrator)
    undo(apply_draft(create_draft(workspace, settings={"speed": 0.9}), administrator), administrator)
    LogEntry.objects.log_actions(administrator.pk, [contact], ADDITION)
    viewer, group = User.objects.create_user("viewer"), Group.objects.create(name="A group")
    add_member(workspace, viewer, Role.VIEWER)
    issue_token(workspace, viewer)
    permission = Permission.objects.get(codename="view_call")
    group.permissions.add(permission)
    viewer.groups.add(group)
    viewer.user_permissions.add(permission)
    Client().force_login(viewer)
    return contact


def add_knowledge(workspace, contact):
    from rerank.embedding import embed_pending
    from rerank.importing import import_file
    from rerank.knowledge import add_fact, remember

    add_fact(workspace, "We open at nine.", title="Hours", pinned=True)
    import_file(workspace.pk, "shop.md", b"# Parking\nBehind the shop.\n\n# Returns\nWithin thirty days.\n")
    remember(workspace, contact, "Keeps a tortoise called Bartholomew.")
    embed_pending(workspace.pk)


def flac(audio):
    import soundfile
    import soxr

    file = io.BytesIO()
    soundfile.write(file, soxr.resample(audio, 16_000, 8000), 8000, "PCM_16", format="FLAC")
    return file.getvalue()


def add_chat(api):
    from tests.calls.turns.client import PNG
    from tests.reviews.audio import speech
    from voicelab.modelserver.catalog import CALLER_VOICE

    chat, request_id = {"conversation_id": str(uuid4()), "contact": CONTACT}, str(uuid4())
    take = {"file": ("take.flac", flac(speech("Where do I park?", CALLER_VOICE)))}
    heard = api.post("/api/chat/recordings/", data=chat, files=take).raise_for_status().json()
    turn = {**chat, "request_id": request_id, "text": heard["text"], "recording_id": heard["recording_id"]}
    api.post("/api/chat/", json=turn).raise_for_status()
    api.post("/api/chat/photos/", data=chat, files={"file": ("photo.png", PNG)}).raise_for_status()
    timeline = {"conversation_id": chat["conversation_id"], "request_id": request_id, "after": {"first_audio_s": 1}}
    api.post("/api/chat/timeline/", json=timeline).raise_for_status()


def add_calls(workspace, contact, administrator, api):
    from calls.dialling import place_test_call
    from calls.lines.rehearsal import hold_scripted_call
    from calls.models import Call, RecordingPart, Scenario
    from rerank.compare.running import open_comparison, run_comparison
    from reviews.backlog import write_review
    from reviews.opinions import request_opinion, write_opinion
    from reviews.services import latest_report, relabel_overlap
    from reviews.timeline import OverlapKind
    from reviews.tuning.capturing import scenario_from
    from tests.reviews import sample_call

    scenario = Scenario.objects.create(workspace=workspace, name="short")
    scenario.steps.create(workspace=workspace, text="When do you open?", expected_words="nine")
    brief = {"max_reply_tokens": 16}
    held = place_test_call(workspace, scenario=scenario, contact=contact, overrides=brief, user=administrator)
    hold_scripted_call(str(held.pk))
    files = [("files", ("c1.flac", flac(sample_call.tracks()))), ("files", ("c1.json", json.dumps(sample_call.vapi())))]
    files.append(("files", ("retell.json", json.dumps(sample_call.retell()))))
    api.post("/api/calls/import/", files=files).raise_for_status()
    for call in Call.objects.all():
        write_review(call.pk)
    imported = Call.objects.exclude(recording="").get(source="import")
    report = latest_report(imported.pk)
    relabel_overlap(imported, (*report.backchannels, *report.interruptions)[0].at_s, OverlapKind.INTERRUPTION)
    request_opinion(imported)
    write_opinion(imported.pk)
    scenario_from(imported, "captured")
    run_comparison(open_comparison(workspace.pk).pk)
    # Work that was under way when the Lab stopped.
    api.post("/api/calls/import/", files={"files": ("owed.json", json.dumps(sample_call.elevenlabs()))})
    running = api.post("/api/calls/open/", json={"key": "open", "line": LINE}).raise_for_status().json()
    RecordingPart.objects.create(workspace=workspace, call_id=running["id"], seq=0, pcm=bytes(range(256)))


def add_runs(workspace, administrator):
    from calls.models import Scenario
    from reviews.overview.models import Triage
    from reviews.tuning.models import Suite
    from reviews.tuning.runs import running, starting
    from reviews.tuning.watching import watch_applies
    from reviews.tuning.what_if import draft_the_best
    from tests.reviews.tuning.world import play
    from tests.support.conversation import Conversation
    from tests.support.written import written_call
    from voicelab.profiles.applying import apply_draft
    from voicelab.profiles.drafts import create_draft

    play(starting.start_tuning(workspace, settings={"end_silence_ms": 3500}, max_calls=2, user=administrator))
    suite = Suite.objects.create(workspace=workspace, name="nightly")
    suite.scenarios.add(Scenario.objects.get(name="short"))
    play(starting.start_suite(workspace, suite))
    play(starting.start_suite(workspace, suite, settings={"end_silence_ms": 3500}))
    slow = create_draft(workspace, name="Slow", settings={"end_silence_ms": 2200})
    play(starting.start_experiment(workspace, [slow], scenarios=["short"], calls_a_side=3))
    measuring = starting.start_measuring(workspace)
    running.cancel(measuring)
    for wait_s in (0.8, 2.4):
        for number in range(5):
            written_call(workspace, Conversation().turns(2, wait_s + number / 50), source="external")
        if wait_s < 1:
            apply_draft(slow, administrator)
    watch_applies()
    draft_the_best(workspace, None, administrator)
    Triage.objects.create(workspace=workspace, setting="interrupt_min_ms", dismissed_through_id=3)


def add_accounts(administrator):
    """In a second workspace, and last, so that nothing above would use them."""
    from calls.models import Call, DemoProgress, UnwantedFile
    from calls.phone.models import OperatorPhone, TwilioAccount
    from calls.turns.models import SpeakerCheck
    from calls.vendors.models import DailyCap, Price, VendorAccount
    from rerank.models import ModelServer, Picks
    from reviews.tuning.models import Webhook
    from tests.support.conversation import Conversation
    from tests.support.written import written_call
    from voicelab.profiles.models import Role, Workspace
    from voicelab.profiles.workspaces import add_member

    there = {"workspace": Workspace.objects.create(name="Second", region="IN", keep_days=3650)}
    add_member(there["workspace"], administrator, Role.ADMINISTRATOR)
    paid = written_call(there["workspace"], Conversation().turns(2))
    Call.objects.filter(pk=paid.pk).update(likely_cost=0.25, input_audio_tokens=1200)
    ModelServer.objects.create(**there, role="chat", dialect="vllm", address=NOWHERE, api_key=KEY, model="a-model")
    Picks.objects.get_or_create(**there)
    VendorAccount.objects.create(**there, vendor="gemini_live", api_key=KEY, address=NOWHERE)
    Price.objects.create(**there, service="gemini_live", per_minute="0.0625")
    DailyCap.objects.create(**there, dollars="12.5")
    TwilioAccount.objects.create(**there, account_sid="AC" + "0" * 32, auth_token=KEY, from_number=LINE)
    OperatorPhone.objects.create(**there, user=administrator, number="+14155550199", is_confirmed=True)
    SpeakerCheck.objects.create(**there, url=NOWHERE, api_key=KEY)
    Webhook.objects.create(**there, url=NOWHERE, secret=KEY)
    DemoProgress.objects.create(workspace=Workspace.objects.earliest("pk"), called=True)
    UnwantedFile.objects.create(name="recordings/1/deleted/call.wav", kind="file")


if __name__ == "__main__":
    main()
