"""An embedded Lab moves to PostgreSQL, Redis and S3, and runs as processes that share no disk."""

import io
from contextlib import ExitStack

import httpx
import soundfile

from tests.support.lab import Lab
from tests.support.waiting import wait_until

FILL_THE_LAB = """
from calls.models import Scenario
from voicelab.workspaces.tokens import issue_token
scenario = Scenario.objects.create(workspace=workspace, name="short")
scenario.steps.create(workspace=workspace, text="Where is the shop?")
administrator.set_password("moved")
administrator.save()
print(issue_token(workspace, administrator))
"""


def test_a_moved_lab_takes_a_call_across_hosts(tmp_path, migrated_home, backends, model_server):
    embedded = Lab(tmp_path / "embedded").with_tables_of(migrated_home)
    token = embedded.load_demo(then=FILL_THE_LAB).strip()
    embedded.run("backup", tmp_path / "lab.zip")
    secret_key = (embedded.home / "secret-key").read_text()
    shared = {**backends.new_variables(), "SECRET_KEY": secret_key, "MODEL_SERVER_URL": model_server}
    first, second, *workers = (Lab(tmp_path / name, **shared) for name in ("a", "b", "calls", "reviews", "default"))
    first.run("restore", tmp_path / "lab.zip")
    first.token = second.token = token

    with ExitStack() as stack:
        for host in (first, second):
            stack.enter_context(host.running("web", "--port", host.port))
        for host in workers:
            stack.enter_context(host.running("worker", host.home.name, "--concurrency", 1))
        wait_until(lambda: first.healthy() and second.healthy(), "both web processes to be healthy")

        call_id = first.api.post("/api/calls/", json={"scenario": "short"}).raise_for_status().json()["id"]
        wait_until(lambda: second.api.get(f"/api/calls/{call_id}/").json()["status"] == "running", "the call")
        in_line = second.api.post("/api/calls/", json={"scenario": "short"}).raise_for_status().json()
        first.api.post(f"/api/calls/{in_line['id']}/hang-up/").raise_for_status()

        wait_until(lambda: second.api.get(f"/api/calls/{call_id}/").json()["review"], "the review", 240)
        call = second.api.get(f"/api/calls/{call_id}/").json()
        with httpx.Client(trust_env=False, timeout=120) as browser:
            csrf_token = browser.get(f"{first.url}/admin/login/").cookies["csrftoken"]
            form = {"username": "admin", "password": "moved", "csrfmiddlewaretoken": csrf_token}
            browser.post(f"{first.url}/admin/login/", data=form)
            recording = browser.get(f"{second.url}/lab/recordings/{call_id}/").raise_for_status()

    assert (call["status"], in_line["place_in_line"]) == ("done", 1)
    assert call["review"]["replies"]
    assert soundfile.info(io.BytesIO(recording.content)).channels == 2
    for host in (first, second, *workers):
        assert {path.name for path in host.home.iterdir()} <= {"run", "secret-key"}
