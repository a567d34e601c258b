"""A stored suite tells Needs you how it stands, however it was run."""

from xml.etree import ElementTree

import pytest

from calls.models import Scenario
from calls.scenarios.shipped import find_scenario
from calls.vendors.models import LedgerEntry
from reviews.tuning.models import Run, Suite
from reviews.tuning.runs import scheduling
from tests.reviews.tuning.world import play
from tests.support.conversation import Conversation
from voicelab.directory.models import Contact
from voicelab.workspaces.models import NeedsYouItem


def slow(snapshot):
    return Conversation().turns(3, 5)


def quick(snapshot):
    return Conversation().turns(3)


@pytest.fixture
def suite(client, workspace, operator):
    client.force_login(operator)
    suite = Suite.objects.create(workspace=workspace, name="nightly", every_hours=24)
    suite.scenarios.add(*(find_scenario(workspace, name) for name in ("questions", "hesitant")))
    return suite


def run_now(client, suite):
    client.post("/admin/tuning/suite/", {"action": "run_now", "_selected_action": [suite.pk], "index": 0})
    return Run.objects.get(status="running")


def alerts(client):
    return [alert.title for group in client.get("/lab/needs-you/").context["groups"] for alert in group.alerts]


def test_a_scheduled_suite_starts_once_a_period_and_a_pass_under_run_now_clears_its_failure(client, suite):
    scheduling.start_due_suites()
    scheduling.start_due_suites()
    play(Run.objects.get(), slow)
    assert alerts(client) == ["Suite nightly failed"]
    Suite.objects.update(name="renamed")

    play(run_now(client, suite), quick)

    assert alerts(client) == []


def test_a_failure_under_run_now_stands_through_an_easier_run_and_goes_with_its_suite(client, api, suite):
    play(run_now(client, suite), slow)

    api.post("/api/runs/suite/", {"suite": "nightly", "thresholds": {"min_score": 0}})
    assert play(Run.objects.get(status="running"), slow).passed

    assert alerts(client) == ["Suite nightly failed"]
    suite.delete()
    assert alerts(client) == []


def test_a_cancelled_suite_reads_cancelled_and_fails_nothing(client, api, suite):
    run = run_now(client, suite)
    play(run, quick, calls=1)

    page = client.post(run.get_absolute_url(), follow=True).text

    assert "<h2>Cancelled</h2>" in page
    assert ">failed<" not in page
    result = api.get(f"/api/runs/{run.pk}/").json()["result"]
    assert (result["passed"], [case["outcome"] for case in result["cases"]]) == (False, ["passed", "skipped"])
    [junit] = ElementTree.fromstring(api.get(f"/api/runs/{run.pk}/junit/").content)
    assert (junit.get("failures"), junit.get("skipped"), alerts(client)) == ("0", "1", [])


def test_a_suite_that_loses_a_scenario_says_so_until_somebody_saves_it(client, suite):
    delete_page = f"/admin/calls/scenario/{Scenario.objects.get(name='hesitant').pk}/delete/"
    assert "nightly" in client.get(delete_page).text
    client.post(delete_page, {"post": "yes"})
    play(run_now(client, suite), quick)
    assert alerts(client) == ["Suite nightly lost a scenario"]

    form = {"name": "nightly", "scenarios": [suite.scenarios.get().pk], "max_cost": 0, "repeat": 1}
    form |= {"callers-TOTAL_FORMS": 0, "callers-INITIAL_FORMS": 0}
    client.post(f"/admin/tuning/suite/{suite.pk}/change/", form)

    assert alerts(client) == []


def test_a_scenario_that_goes_with_its_contact_is_reported_without_their_name(client, workspace, suite):
    contact = Contact.objects.create(workspace=workspace, number="+12025550142")
    suite.scenarios.add(Scenario.objects.create(workspace=workspace, name="like-asha", contact=contact))

    contact.delete()

    assert alerts(client) == ["Suite nightly lost a scenario"]
    assert "asha" not in str(NeedsYouItem.objects.values())


def test_a_workspace_can_be_deleted_with_its_suites_and_their_calls(client, workspace, suite):
    play(run_now(client, suite), slow)

    workspace.delete()

    assert (NeedsYouItem.objects.count(), LedgerEntry.objects.count()) == (0, 0)
