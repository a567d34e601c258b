"""Faults in a Lab on PostgreSQL, Redis and S3. Every process is real, and no lease is shortened."""

import json
import re
import time

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from calls.transports.browser import REPORT
from tests.support.waiting import wait_until
from voicelab.audio.pcm import FRAME_SAMPLES, silence, to_pcm16


def rows(lab, sql, *values):
    with lab.connect() as database:
        return database.execute(sql, values).fetchall()


def review_times(lab, call_id):
    return rows(lab, "SELECT reviewed_at FROM reviews_review WHERE call_id = %s", call_id)


def test_workers_killed_mid_call_and_mid_review_lose_a_second_at_most_and_repeat_nothing(lab, agent):
    with lab.connect() as blocker:
        # The review then stops half-way through its last transaction.
        blocker.execute("LOCK TABLE reviews_findingrow")
        half_reviewed, cut_off = lab.place("short"), lab.place("endless", agent)
        blocked = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'reviews_findingrow'::regclass"
        wait_until(lambda: rows(lab, blocked), "the review to be under way")
        agent.wait_to_hear(2)

        lab.kill("calls")
        lab.kill("reviews")

    assert review_times(lab, half_reviewed) == []
    assert lab.reviewed(half_reviewed)["status"] == "done"
    assert lab.call(half_reviewed)["review"]["replies"]
    assert lab.reviewed(cut_off)["status"] == "interrupted"
    assert lab.recorded_s(cut_off) >= agent.heard_s - 1
    assert agent.times_dialled == 1
    assert [len(review_times(lab, call_id)) for call_id in (half_reviewed, cut_off)] == [1, 1]


def test_a_killed_web_process_costs_only_the_calls_that_it_held_and_a_screen_catches_up(lab, lab_page, console_errors):
    scripted = lab.place("talkative")
    lab_page.goto(f"/lab/live/{scripted}/")
    said = lab_page.locator("#transcript .caller_said")
    expect(lab_page.locator("#transcript .voice_said").first).to_be_visible()
    headers = {"Authorization": f"Bearer {lab.token}"}
    with connect(f"{lab.url.replace('http', 'ws')}/ws/talk/call/", additional_headers=headers, proxy=None) as socket:
        in_browser = json.loads(socket.recv())["call_id"]
        assert json.loads(socket.recv())["type"] == "answered"
        for _ in range(50):
            socket.send(REPORT.pack(0, 0, 0, 0) + to_pcm16(silence(FRAME_SAMPLES)))
        wait_until(lambda: (lab.call(in_browser)["duration_s"] or 0) > 0.99, "the browser's audio")

        with lab.unsupervised():
            lab.kill("web")
            expect(lab_page.locator("#call-status")).to_contain_text("not answering")

    lab_page.evaluate("document.getElementById('stages').replaceChildren()")
    expect(said.nth(said.count())).to_be_visible()
    expect(lab_page.locator("#stages li").first).to_be_visible()
    lab.hang_up(scripted)
    expect(lab_page).not_to_have_url(re.compile("/live/"))
    assert lab.reviewed(scripted)["status"] == "done"
    assert (lab.reviewed(in_browser)["status"], lab.recorded_s(in_browser)) == ("interrupted", 1)
    console_errors[:] = [error for error in console_errors if "net::ERR_" not in error]


def test_calls_outlive_a_database_outage_that_is_longer_than_their_lease(lab, agent):
    ends_meanwhile, goes_on = lab.place("medium"), lab.place("endless", agent)
    lab.wait_until_answered(ends_meanwhile)
    lab.wait_until_answered(goes_on)

    lab.postgres.stop()
    try:
        refused = lab.api.post("/api/calls/", json={})
        is_ready = lab.api.get("/healthz/ready").is_success
        wait_until(lambda: agent.heard_s > 25, "the leases to run out")
    finally:
        lab.postgres.start()

    assert (refused.status_code, is_ready) == (503, False)
    assert "database" in refused.json()["detail"]
    finished = lab.reviewed(ends_meanwhile)
    assert finished["status"] == "done"
    assert len(finished["review"]["replies"]) > 1
    assert lab.call(goes_on)["status"] == "running"
    lab.hang_up(goes_on)
    assert lab.reviewed(goes_on)["status"] == "done"
    assert lab.recorded_s(goes_on) == pytest.approx(agent.heard_s, abs=0.1)
    assert agent.times_dialled == 1


def test_a_redis_that_restarts_empty_loses_no_call_and_no_review(lab, agent):
    ends_meanwhile = lab.place("short")
    lab.wait_until_answered(ends_meanwhile)

    lab.redis.stop()
    try:
        placed_meanwhile = lab.place("short", agent)
        wait_until(lambda: lab.call(ends_meanwhile)["ended_at"], "the call to end")
        waiting_for = lab.api.get("/healthz").json()["waiting_for"]
    finally:
        lab.redis.start()

    assert "broker" in waiting_for
    assert [lab.reviewed(call_id)["status"] for call_id in (ends_meanwhile, placed_meanwhile)] == ["done", "done"]
    assert lab.call(ends_meanwhile)["review"]["replies"]
    assert agent.times_dialled == 1


def test_a_model_server_that_stops_fails_the_call_with_the_cause_and_is_started_again(lab):
    cut_off = lab.place("medium")
    lab.wait_until_answered(cut_off)

    with lab.unsupervised():
        lab.kill("voicelab.modelserver")
        failed = lab.reviewed(cut_off)
        waiting_for = lab.api.get("/healthz").json()["waiting_for"]

    assert (failed["status"], waiting_for) == ("failed", ["model_server"])
    assert "cannot be reached" in failed["failure"]
    assert lab.recorded_s(cut_off) == pytest.approx(failed["duration_s"])
    wait_until(lab.healthy, "a new model server")
    assert lab.reviewed(lab.place("short"))["review"]["replies"]


def test_tasks_delivered_again_dial_and_review_once(lab, agent):
    def deliver_again():
        lab.shell(
            "from voicelab.runtime.celery import app\n"
            "for _ in range(3):\n"
            f"    app.send_task('calls.tasks.dial', args=[{call_id!r}])\n"
            f"    app.send_task('reviews.tasks.review_call', args=[{call_id!r}])"
        )

    call_id = lab.place("endless", agent)
    deliver_again()
    agent.wait_to_hear(1)
    lab.hang_up(call_id)
    lab.reviewed(call_id)
    first_written = review_times(lab, call_id)

    deliver_again()
    # The queues are first in, first out, so the repeats have been taken once a later call is reviewed.
    later = lab.place("endless")
    lab.wait_until_answered(later)
    lab.hang_up(later)
    lab.reviewed(later)

    assert (agent.times_dialled, lab.call(call_id)["status"]) == (1, "done")
    assert review_times(lab, call_id) == first_written


def test_a_turn_timed_while_the_machine_stood_still_is_not_blamed_on_the_voice(lab):
    def moment_s(kind):
        sql = "SELECT body -> 'end_s' FROM calls_callevent WHERE call_id = %s AND body ->> 'type' = %s"
        return wait_until(lambda: rows(lab, sql, call_id, kind), kind)[0][0]

    call_id = lab.place("unhurried")
    moment_s("voice_said")

    with lab.frozen("voicelab.modelserver"):
        question_end_s = moment_s("step_played")
        wait_until(lambda: lab.call(call_id)["duration_s"] > question_end_s, "the question to end")
        with lab.frozen("calls"):
            time.sleep(4)

    review = lab.reviewed(call_id)["review"]
    assert [(reply["wait_s"] > 4, reply["unreliable"]) for reply in review["replies"]] == [(True, True)]
    codes = {finding["code"] for finding in review["findings"]}
    assert ("machine_starved" in codes, "slow_reply" in codes) == (True, False)
