"""What a finished run found stays as it was, and its page claims only what is so."""

from datetime import timedelta

import pytest
from django.core.management.sql import emit_post_migrate_signal
from django.utils import timezone

from calls.models import Call
from calls.record.retention import erase_expired
from calls.scenarios.shipped import find_scenario
from reviews.tuning.models import Run, Suite
from reviews.tuning.runs import starting
from tests.reviews.tuning.world import plain_world, play
from tests.support.conversation import Conversation
from tests.support.migrations import backfill
from voicelab.directory.models import Contact
from voicelab.profiles.applying import apply_draft
from voicelab.profiles.drafts import create_draft
from voicelab.workspaces.founding import add_member
from voicelab.workspaces.models import NeedsYouItem, Role, Workspace
from voicelab.workspaces.needs_you import raise_item

MISTUNED = {"end_silence_ms": 3500}
STARTS = {
    "suite": lambda workspace: starting.start_suite(workspace, scenarios=["questions", "backchannels"]),
    "tune": lambda workspace: starting.start_tuning(workspace, settings=MISTUNED),
    "experiment": lambda workspace: starting.start_experiment(
        workspace, [create_draft(workspace, settings=MISTUNED)], calls_a_side=3
    ),
}


@pytest.fixture(autouse=True)
def _signed_in(client, workspace, operator):
    add_member(workspace, operator, Role.ADMINISTRATOR)
    client.force_login(operator)


def upgrade():
    backfill("tuning", "0003")
    emit_post_migrate_signal(verbosity=0, interactive=False, db="default")


def result_of(api, run):
    return api.get(f"/api/runs/{run.pk}/").json()["result"]


def figures_in(result):
    """A Tune's result holds whole reviews, whose words go with their calls."""
    reviews = {side: result[side] for side in ("before", "baseline", "after") if result.get(f"{side}_call_id")}
    return result | {side: (review["score"], review["summary"]) for side, review in reviews.items()}


@pytest.mark.parametrize(
    ("kind", "headline"), [("suite", "<h2>Passed"), ("tune", "3500 ms →"), ("experiment", "lost on median wait")]
)
def test_deleting_its_calls_by_hand_or_by_retention_changes_no_figure(client, api, workspace, kind, headline):
    play(run := STARTS[kind](workspace))
    found, first = figures_in(result_of(api, run)), run.steps.first().call

    client.post(f"/admin/calls/call/{first.pk}/delete/", {"post": "yes"})
    assert Call.objects.count() == run.calls_counted - 1
    assert figures_in(result_of(api, run)) == found
    Workspace.objects.update(keep_days=1)
    Call.objects.update(ended_at=timezone.now() - timedelta(days=2))
    erase_expired()

    page = client.get(run.get_absolute_url()).text
    assert (Call.objects.count(), figures_in(result_of(api, run))) == (0, found)
    assert headline in page
    assert f"Done: {run.calls_counted} of" in page
    assert str(first.pk) not in page


def test_a_run_goes_with_the_contact_whom_it_called_as_even_after_their_calls(client, workspace):
    contact = Contact.objects.create(workspace=workspace, number="+12025550142")
    run = starting.start_tuning(workspace, draft=create_draft(workspace, scope="contact", target=contact.number))
    play(run)
    Call.objects.all().delete()
    assert contact.number in str(Run.objects.get().plan)

    client.post(f"/admin/profiles/contact/{contact.pk}/delete/", {"post": "yes"})

    assert not Run.objects.exists()


@pytest.mark.parametrize("kind", ["tune", "suite"])
def test_what_was_said_leaves_a_stored_result_with_its_call(client, api, workspace, kind):
    Workspace.objects.update(keep_days=1, target_values={"never_says": ["biopsy"]})
    workspace.refresh_from_db()
    suite = Suite.objects.create(workspace=workspace, name="nightly")
    suite.scenarios.add(find_scenario(workspace, "questions"))
    run = starting.start_suite(workspace, suite=suite) if kind == "suite" else STARTS[kind](workspace)
    said = "The biopsy is on Whitsunday."
    play(run, lambda snapshot: Conversation(logged=True).turn(answer=said).turn(answer=said).interruption(3, said))
    assert "Whitsunday" in Run.objects.get().result

    Call.objects.update(ended_at=timezone.now() - timedelta(days=2))
    erase_expired()

    assert "whitsunday" not in f"{list(Run.objects.values())} {list(NeedsYouItem.objects.values())}".lower()
    assert "Fail" in client.get(run.get_absolute_url()).text


def test_a_tunes_page_follows_its_draft_through_apply_and_undo(client, workspace):
    play(run := STARTS["tune"](workspace))
    assert "Nothing live has changed" in client.get(run.get_absolute_url()).text

    applied = apply_draft(run.draft, None)
    page = client.get(run.get_absolute_url()).text
    assert "applied</a> to Default profile" in page
    assert [words for words in ("Nothing live", "Apply…", "undone") if words in page] == []

    client.post(applied.get_absolute_url())
    assert "and that was undone" in client.get(run.get_absolute_url()).text
    run.draft.delete()
    assert "Nothing live" not in client.get(run.get_absolute_url()).text


def test_runs_that_finished_before_results_were_stored_are_given_theirs(client, api, workspace):
    runs = [start(workspace) for start in (*STARTS.values(), STARTS["suite"])]
    found = [play(run, plain_world).model_dump(mode="json") for run in runs]
    runs[-1].steps.first().call.delete()
    Run.objects.update(result="")
    for run in Run.objects.filter(kind="suite"):
        del run.plan["suite_id"]
        Run.objects.filter(pk=run.pk).update(plan=run.plan | {"is_scheduled": False})

    upgrade()

    assert [result_of(api, run) for run in runs[:-1]] == found[:-1]
    page = client.get(runs[-1].get_absolute_url()).text
    assert "<h2>Incomplete" in page
    assert "Some of its calls were deleted" in page


def test_a_scheduled_run_from_before_the_upgrade_still_clears_its_suites_failure(workspace):
    suite = Suite.objects.create(workspace=workspace, name="nightly")
    suite.scenarios.add(find_scenario(workspace, "questions"))
    run = starting.start_suite(workspace, suite)
    del run.plan["suite_id"]
    Run.objects.update(plan=run.plan | {"is_scheduled": True})
    raise_item(workspace, "suite:Suite nightly", "Suite nightly failed", "")

    upgrade()
    play(run)

    assert not NeedsYouItem.objects.exists()


def test_an_experiment_from_before_cut_ins_were_compared_keeps_its_intervals(api, workspace):
    play(run := STARTS["experiment"](workspace))
    del run.plan["measures"]
    Run.objects.update(plan=run.plan, result="")

    upgrade()

    comparison = result_of(api, run)["challenges"][0]["comparison"]
    assert (comparison["confidence"], len(comparison["differences"])) == (0.9875, 4)
