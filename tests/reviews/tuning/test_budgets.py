"""A run's budget, from its page to a vendor's stand-in and back."""

import asyncio
from functools import partial

import pytest
from django.db import connection

from calls.models import Call, Scenario
from calls.record.records import claim_call
from calls.scenarios.rehearsal import rehearse
from calls.scenarios.script import Script
from calls.session import holding
from calls.transports.scripted import ScriptedTransport
from calls.vendors.models import Price, VendorAccount
from reviews.lifecycle.backlog import owe_review, write_review
from reviews.models import PendingReview
from reviews.tuning.models import Run, Suite
from reviews.tuning.runs import running
from tests.calls.vendors.stand_ins import API_KEY, STAND_INS, trust_stand_ins
from tests.support.lockstep import LockstepClock, tone
from voicelab.inference.servers import endpoints_for
from voicelab.profiles.drafts import create_draft
from voicelab.profiles.editing import put_profile
from voicelab.runtime.celery import app


@pytest.fixture(autouse=True)
def _signed_in(client, operator):
    client.force_login(operator)


def go_live_on(workspace, engine):
    VendorAccount.objects.create(workspace=workspace, vendor=engine, api_key=API_KEY)
    put_profile(workspace, "default", "", {"engine": engine, "greeting": ""})


@pytest.mark.parametrize("page", ["/lab/tune/", "/lab/experiment/", "/lab/prompt-prices/"])
def test_a_page_starts_no_paid_run_until_its_budget_covers_a_call(client, workspace, page):
    go_live_on(workspace, "openai_realtime")
    draft = create_draft(workspace, settings={"speed": 1.1})
    form = {"max_calls": 2, "drafts": draft.pk, "scenarios": "questions", "calls_a_side": 3}

    refused = client.post(page, form | {"max_cost": "0.05"})
    assert "That would pass the run&#x27;s budget of $0.05" in refused.text
    assert (Run.objects.count(), Call.objects.count()) == (0, 0)

    assert client.post(page, form | {"max_cost": "0.60"}).url == Run.objects.get().get_absolute_url()
    assert Call.objects.get().likely_cost <= 0.6


def point_account_at(url):
    VendorAccount.objects.update(address=url)
    connection.close()


def hold_against(vendor, call, monkeypatch):
    """What a worker does with a queued call, under a clock that waits for the engine rather than for real time."""
    engines, build, endpoints = [], holding.build_engine, endpoints_for(call.workspace_id)

    async def hold():
        async with vendor.serving() as url:
            await asyncio.to_thread(point_account_at, url)
            clock = LockstepClock(lambda: not engines[0].outbox.empty())
            script = Script.model_validate(call.snapshot["scenario"])
            await holding.hold_call(call, ScriptedTransport(script, partial(rehearse, endpoints), clock))

    with monkeypatch.context() as patch:
        patch.setattr(holding, "build_engine", lambda *arguments: engines.append(build(*arguments)) or engines[0])
        asyncio.run(hold())
    call.refresh_from_db()
    owe_review(call)
    PendingReview.objects.filter(call=call).update(timing_only=True)
    write_review(call.pk)


@pytest.mark.usefixtures("model_server", "transactional_db")
@pytest.mark.parametrize("engine", STAND_INS)
def test_a_suite_stops_where_what_the_vendor_metered_would_pass_its_budget(
    client, workspace, monkeypatch, tmp_path, engine
):
    trust_stand_ins(monkeypatch, tmp_path)
    monkeypatch.setattr(app, "send_task", lambda *arguments, **options: None)
    go_live_on(workspace, engine)
    # The stand-in meters 10 such tokens a reply, so a call costs $1. Before any call, the guess is $4.
    Price.objects.create(workspace=workspace, service=engine, output_text_tokens=100_000)
    suite = Suite.objects.create(workspace=workspace, name="paid", max_cost=4)
    for name in ("a", "b", "c", "d", "e"):
        suite.scenarios.add(scenario := Scenario.objects.create(workspace=workspace, name=name))
        scenario.steps.create(workspace=workspace, text="Where is it?")

    client.post("/admin/tuning/suite/", {"action": "run_now", "_selected_action": [suite.pk], "index": 0})
    run = Run.objects.get()
    while queued := Call.objects.filter(status="queued").first():
        hold_against(STAND_INS[engine](("By the station.", tone(1))), claim_call(queued.pk), monkeypatch)
        running.advance(run.pk)

    spent = client.get("/lab/home/").context["usage"][-1].dollars
    assert {call.status for call in Call.objects.all()} == {"done"}
    assert 1 < spent == pytest.approx(Call.objects.count())
    assert spent < 4
    assert "That would pass the run&#x27;s budget of $4.00" in client.get(run.get_absolute_url()).text
