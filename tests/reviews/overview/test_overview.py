import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from calls.models import Call
from calls.record.events import Usage
from calls.record.snapshot import Snapshot
from calls.vendors.models import Price
from reviews.models import FindingRow
from reviews.overview import trends
from reviews.overview.models import Triage
from reviews.report import RULES_VERSION
from tests.support.browser import PHONE
from tests.support.conversation import Conversation, lab_snapshot
from tests.support.migrations import backfill
from tests.support.pages import form_at
from tests.support.written import written_call
from voicelab.directory.models import Contact, Line
from voicelab.profiles.controls.platforms import PLATFORMS
from voicelab.profiles.editing import put_profile
from voicelab.workspaces.needs_you import raise_item

MISTUNED = lab_snapshot(end_silence_ms=3000, interrupt_min_ms=3000)


@pytest.fixture(autouse=True)
def _signed_in(client, operator):
    client.force_login(operator)


def slow():
    return Conversation().turns(3, 3.1, stages_ms={"end_silence": 3000, "speech": 100})


def groups(client):
    return {group.setting: group for group in client.get("/lab/needs-you/").context["groups"]}


def test_an_empty_lab_says_that_nothing_was_measured(client):
    page = client.get("/lab/home/").text

    assert "not measured" in page
    assert "No wait was measured" in page


def test_waits_are_pooled_over_replies_and_scores_split_by_purpose_line_and_revision(client, workspace):
    line = Line.objects.create(workspace=workspace, number="+12025550100")
    sales = MISTUNED.model_copy(update={"purpose": "sales", "line": line.number, "profile_revision": "r9"})
    bad = written_call(workspace, slow(), sales).reviews.get()
    written_call(workspace, Conversation().turns(4, 0.8), lab_snapshot().model_copy(update={"profile_revision": "r10"}))

    page = client.get("/lab/home/").context

    assert (page["median_wait"], page["p95_wait"], page["median_tone"]) == ("0.80 s", "3.10 s", "good")
    tables = {name: [(row.name, row.score) for row in rows] for name, rows in page["scores"].tables.items()}
    assert ("Sales", bad.score) in tables["Purpose"]
    assert (str(line), bad.score) in tables["Line"]
    assert tables["Profile revision"] == [("r10", 100), ("r9", bad.score)]
    first, second = page["wait_chart"].series["Median"]
    assert first.y > page["wait_chart"].target > second.y


def test_a_large_period_is_sampled_and_says_so_in_a_constant_number_of_queries(client, workspace, monkeypatch):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            return client.get("/lab/home/").text, len(captured)

    monkeypatch.setattr(trends, "MOST_CALLS_READ", 3)
    written_call(workspace, slow(), MISTUNED)
    client.get("/lab/home/")  # The first request also writes the session.
    (few, few_queries), _ = queries(), [written_call(workspace, slow(), MISTUNED) for _ in range(5)]
    many, many_queries = queries()

    assert ("one call in" in few, "one call in 2" in many) == (False, True)
    assert many_queries == few_queries


def test_test_calls_are_metered_at_editable_prices_and_appear_on_the_contacts_timeline(client, workspace):
    contact = Contact.objects.create(workspace=workspace, number="+12025550142")
    talk = Conversation().turn().log(Usage(at_s=1, input_text_tokens=400_000, output_audio_tokens=7))
    call = written_call(workspace, talk, contact=contact, label="A trial")
    written_call(workspace, talk, source=Call.Source.IMPORT)
    Price.objects.create(workspace=workspace, service="cascade", input_text_tokens=5)

    live, tests, total = client.get("/lab/home/").context["usage"]

    assert (live.calls, tests.calls, total.text_tokens, total.audio_tokens, total.dollars) == (0, 1, 400_000, 7, 2)
    assert total.minutes == pytest.approx(call.duration_s / 60)
    assert "A trial" in client.get(f"/admin/profiles/contact/{contact.pk}/change/", follow=True).text


def test_needs_you_groups_by_setting_and_counts_the_models_delays_apart(client, workspace):
    written_call(workspace, slow(), MISTUNED)
    written_call(workspace, Conversation().interruption(2.6).interruption(2.8), MISTUNED)
    written_call(workspace, Conversation().turns(4).turn(5, stages_ms={"end_silence": 500, "first_token": 4500}))
    put_profile(workspace, "default", "", {"interrupt_min_ms": 700})

    found = groups(client)

    assert found["interrupt_min_ms"].counts == {"Ignored interruption": 2}
    assert list(found) == ["interrupt_min_ms", "end_silence_ms"]
    assert found["interrupt_min_ms"].changed_at is not None
    assert client.get("/lab/needs-you/").context["model_limited"] == {"Slow reply": 1}


@pytest.mark.parametrize(("decision", "returns"), [("dismiss", True), ("snooze", False)])
def test_a_dismissed_group_returns_with_a_new_finding_and_a_snoozed_one_waits(client, workspace, decision, returns):
    written_call(workspace, slow(), MISTUNED)
    assert list(groups(client)) == ["end_silence_ms"]

    client.post("/lab/needs-you/", {"decision": decision, "setting": "end_silence_ms"})
    assert groups(client) == {}
    written_call(workspace, slow(), MISTUNED)

    assert [group.findings for group in groups(client).values()] == [1] * returns


@pytest.mark.parametrize("button", ["Snooze", "Dismiss"])
@pytest.mark.parametrize("is_alert", [True, False])
def test_what_is_snoozed_or_dismissed_can_be_brought_back(client, workspace, button, is_alert):
    if is_alert:
        raise_item(workspace, "key", "The reranker failed", "Turns go on in embedding order.")
    else:
        written_call(workspace, slow(), MISTUNED)
    before = groups(client)
    form_at(client, "/lab/needs-you/", button).send(client)
    assert groups(client) == {}

    form_at(client, "/lab/needs-you/", "Bring back").send(client)

    assert groups(client) == before != {}
    assert "Bring back" not in client.get("/lab/needs-you/").text


def test_the_longest_name_of_a_platforms_setting_is_stored_and_can_be_dismissed(client, workspace):
    longest = max((setting.name for platform in PLATFORMS.values() for setting in platform.settings), key=len)
    written_call(workspace, Conversation().turns(3, 2.8), Snapshot(platform="vapi"))
    assert list(groups(client)) == [longest]

    client.post("/lab/needs-you/", {"decision": "dismiss", "setting": longest, "platform": "vapi"})

    assert groups(client) == {}


@pytest.mark.parametrize("rules_version", [RULES_VERSION, RULES_VERSION - 1])
def test_dismissed_findings_stay_dismissed_when_their_call_is_relabelled(client, workspace, rules_version):
    call = written_call(workspace, slow().backchannel(stops=False), MISTUNED)
    call.reviews.update(rules_version=rules_version)
    assert "end_silence_ms" in groups(client)
    client.post("/lab/needs-you/", {"decision": "dismiss", "setting": "end_silence_ms"})

    at_s = call.reviews.get().read_report().backchannels[0].at_s
    client.post(reverse("reviews:relabel", args=[call.pk]), {"at_s": at_s, "kind": "noise"})

    assert call.reviews.get(is_latest=True).read_report().summary.relabelled_overlaps == 1
    assert FindingRow.objects.filter(setting="end_silence_ms").exists()
    assert "end_silence_ms" not in groups(client)


def test_a_dismissal_from_before_the_upgrade_covers_the_same_calls(client, workspace):
    faulty = Conversation().interruption(2.6).interruption(2.8).interruption(2.7)
    first, _ = (written_call(workspace, faulty, MISTUNED) for _ in range(2))
    last_finding = FindingRow.objects.filter(review__call=first).latest("pk")
    Triage.objects.create(workspace=workspace, setting="interrupt_min_ms", dismissed_through_review_id=last_finding.pk)

    backfill("overview", "0002")

    assert groups(client)["interrupt_min_ms"].findings == 3


def test_an_alert_is_listed_as_text_until_it_is_dismissed(client, workspace):
    alert = raise_item(workspace, "key", "<b>The reranker failed</b>", "Turns go on in embedding order.")
    assert "&lt;b&gt;The reranker failed" in client.get("/lab/needs-you/").text

    client.post("/lab/needs-you/", {"decision": "dismiss", "alert": alert.pk})

    assert groups(client) == {}


def test_a_settings_long_name_does_not_widen_the_home_page(live_page, workspace):
    written_call(workspace, Conversation().turns(3, 2.8), Snapshot(platform="vapi"))
    live_page.set_viewport_size(PHONE)

    live_page.goto("/lab/home/")

    assert live_page.get_by_role("link", name="transcriptionEndpointingPlan").count() == 1
    assert live_page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
