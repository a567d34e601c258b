"""Faults, on the real processes of a running Lab."""

import io

import soundfile

from tests.support.waiting import wait_until


def test_a_call_whose_worker_is_killed_keeps_its_audio_and_is_reviewed_without_being_redialled(lab, lab_page):
    def call():
        return lab.api.get(f"/api/calls/{call_id}/").json()

    def heard_until_s():
        events = lab_page.request.get(f"/lab/live/{call_id}/progress/").json()["events"]
        return max((event["end_s"] for event in events if event["type"] == "voice_said"), default=None)

    wait_until(lambda: not lab.api.get("/api/calls/", params={"status": "running"}).json()["results"], "quiet", 300)
    call_id = lab.api.post("/api/calls/", json={"scenario": "questions"}).json()["id"]
    greeting_end_s = wait_until(heard_until_s, "the greeting", 120)

    worker = lab.child("calls")
    for process in [*worker.children(recursive=True), worker]:
        process.kill()

    wait_until(lambda: call()["review"], "the review", 120)
    assert call()["status"] == "interrupted"
    assert (
        soundfile.info(io.BytesIO(lab.api.get(f"/api/calls/{call_id}/recording/").content)).duration >= greeting_end_s
    )
    wait_until(lab.healthy, "a new worker")
    assert call()["status"] == "interrupted"
