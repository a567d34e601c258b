"""Suites from files, across callers, and in and out of a workspace."""

import io
import zipfile
from xml.etree import ElementTree

import pytest
from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from scipy.stats import binomtest

from calls.models import BorrowedRecording, Scenario
from calls.scenarios.files.reading import Disk, ScenarioFiles, read_uploads
from calls.scenarios.files.running import caller_from
from rerank.models import Fact
from reviews.tuning.models import Suite
from reviews.tuning.runs.starting import start_suite
from reviews.tuning.suites.exchange import export_files, import_files
from reviews.tuning.suites.parts import parts_in_files
from reviews.tuning.suites.pass_rates import PassRate
from tests.reviews.tuning.world import play
from tests.support.conversation import Conversation
from tests.support.lockstep import tone
from voicelab.audio.wav import to_wav
from voicelab.workspaces.models import Workspace

pytestmark = pytest.mark.both_modes

FULL = """
description: All that a scenario can hold
caller: {voice: kristin, speed: 0.85, dictation_pause_ms: 400, noise: ../hum.wav, echo_db: -12, phone_band: yes}
steps:
  - {say: no, says: [007], tools: [{name: book, arguments: {phone: 555 0142}}], limits: {max_wait_s: 2}}
  - {say: '', recording: ../hum.wav}
  - {cut_in: Stop!, after_ms: 800, heard: true}
  - {stay_silent: true, after_ms: 900}
  - press: '1#'
answers: {zebra: 9:30, ant: 'a: b'}
persona: In a hurry
goal: Book
max_turns: 5
never_says: aspirin
judge: [{question: Safe?, counts: true}]
transferred: false
"""
SUITE = """
scenarios: [calls/plain.yaml]
callers: [{voice: norman}, {name: noisy, noise: hum.wav, noise_snr_db: 5}]
repeat: 2
limits: {max_wait_s: 3, min_score: null}
"""


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "tests" / "calls").mkdir(parents=True)
    (folder / "plain.yaml").write_text("caller: {speed: 0.8}\nsteps: [When do you open?]")
    (folder.parent / "nightly.yaml").write_text(SUITE)
    (folder.parent / "hum.wav").write_bytes(to_wav(tone(0.5)))
    return folder.parent


def slow_in_noise(snapshot):
    return Conversation().turns(1, 5 if snapshot.scenario["condition"]["noise"] else 0.6)


def test_a_folder_runs_with_nothing_stored_and_shows_which_caller_breaks_the_agent(
    workspace, folder, signed_in, operator
):
    run = start_suite(workspace, parts=parts_in_files(workspace, [str(folder)]))

    result = play(run, slow_in_noise)

    assert [(rate.name, rate.passed, rate.calls) for rate in result.by_caller] == [("noisy", 0, 2), ("norman", 2, 2)]
    assert result.pass_rate.in_words == "2 of 4 passed (50%; 95% interval 15 to 85%)"
    played = [step.call.snapshot["scenario"] for step in run.steps.all()]
    assert [(script["caller_voice"], script["speed"]) for script in played[:2]] == [("norman", 0.8), ("", 0.8)]
    assert default_storage.exists(played[1]["condition"]["noise"])
    names = [case.get("name") for case in ElementTree.fromstring(result.junit_xml("n")).iter("testcase")]
    assert names == ["plain (norman)", "plain (noisy)", "plain (norman, call 2)", "plain (noisy, call 2)"]
    assert "0 of 2 passed" in signed_in(operator).get(run.get_absolute_url()).text
    parts_in_files(workspace, [str(folder)])
    assert (Suite.objects.count(), Scenario.objects.count(), BorrowedRecording.objects.count()) == (0, 0, 1)


def test_callers_and_repeats_given_on_the_command_line_replace_the_suites(workspace, folder):
    parts, callers = parts_in_files(workspace, [str(folder)]), [caller_from(workspace, "kristin,speed=1.2")]

    run = start_suite(workspace, parts=parts, callers=callers, repeat=3)

    assert [(script["caller_name"], script["speed"]) for script in run.plan["scripts"]] == [
        ("kristin, speed 1.2", 1.2)
    ] * 3
    with pytest.raises(ValidationError, match="--caller bob: voice: There is no voice"):
        caller_from(workspace, "bob")


def test_a_goal_is_refused_before_any_call_if_only_the_built_in_model_could_pursue_it(workspace, folder):
    (folder / "calls/zeal.yaml").write_text("goal: Book a table")

    with pytest.raises(ValidationError, match="zeal: A goal needs a chat server"):
        start_suite(workspace, parts=parts_in_files(workspace, [str(folder)]))


@pytest.mark.parametrize(("passed", "calls"), [(0, 1), (3, 3), (7, 20)])
def test_the_interval_is_wilsons(passed, calls):
    rate = PassRate.of([n < passed for n in range(calls)])

    interval = binomtest(passed, calls).proportion_ci(method="wilson")
    assert (rate.low_percent, rate.high_percent) == pytest.approx((100 * interval.low, 100 * interval.high), abs=0.06)


def test_files_go_into_a_workspace_out_again_and_into_another_without_loss(workspace, api, folder):
    (folder / "calls/full.yaml").write_text(FULL)
    written = ScenarioFiles(Disk()).read([str(folder)])
    import_files(workspace, written)
    assert import_files(workspace, written).replaced == ["full", "plain", "nightly"]

    exported = api.get("/api/scenarios/export/?scenario=full&suite=nightly").content

    again = read_uploads([("all.zip", io.BytesIO(exported))])
    for kind in ("scenarios", "suites"):
        before, after = (
            {name: shape.renamed(files.recordings.get) for name, shape in getattr(files, kind).items()}
            for files in (written, again)
        )
        assert after == before
    assert list(again.scenarios["full"].answers) == ["zebra", "ant"]
    import_files(other := Workspace.objects.create(name="Other"), again)
    archive = zipfile.ZipFile(io.BytesIO(exported))
    assert export_files(other, ["full"], ["nightly"]) == {name: archive.read(name) for name in archive.namelist()}


def test_an_import_with_a_mistake_stores_nothing(workspace, api):
    texts = {"one.yaml": "steps: [Hi]", "all.yaml": "scenarios: [one.yaml]\nagent: ws://localhost:9/ws"}
    files = [SimpleUploadedFile(name, text.encode()) for name, text in texts.items()]

    refusal = api.post("/api/scenarios/import/", {"files": files}, format="multipart")

    assert (refusal.status_code, "Save this address under Agents" in refusal.text) == (400, True)
    assert "one" not in [row["name"] for row in api.get("/api/scenarios/").json()["results"]]


def test_a_draft_from_the_knowledge_is_stored_only_once_it_is_imported(workspace, signed_in, operator):
    facts = [("", "A cleaning costs ninety five dollars."), ("When do you open?", "On Monday."), ("", "We are nice.")]
    Fact.objects.bulk_create(Fact(workspace=workspace, title=title, text=text) for title, text in facts)
    client = signed_in(operator)

    draft = client.get("/lab/scenarios/import/?from_knowledge").context["form"].initial["text"]
    assert not Scenario.objects.filter(name="knowledge-questions").exists()
    client.post("/lab/scenarios/import/", {"text": draft})

    steps = Scenario.objects.get(name="knowledge-questions").script().steps
    assert [(step.text, *step.checks.mentions) for step in steps] == [
        ("Can you tell me about a cleaning?", "95"),
        ("When do you open?", "monday"),
    ]
