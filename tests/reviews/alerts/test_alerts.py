"""From reviewed calls to Needs you, the API, the metrics and each kind of destination."""

import json
import socketserver
import threading
from email import message_from_bytes, policy

import pytest
from django.utils import timezone
from starlette.responses import Response

from calls.models import Agent, Call
from calls.record.snapshot import Snapshot
from reviews.alerts import incidents, sending
from reviews.alerts.models import Delivery, Destination, Incident
from tests.support.conversation import Conversation
from tests.support.servers import serve_asgi
from tests.support.written import written_call
from voicelab.web.network import LOOPBACK
from voicelab.workspaces.models import NeedsYouItem, Workspace
from voicelab.workspaces.needs_you import dismiss, raise_item, withdraw_item


@pytest.fixture
def agent(workspace):
    return Agent.objects.create(workspace=workspace, name="front desk")


def take_calls(agent, count, token_s, version="1", **fields):
    calls = []
    for n in range(count):
        stages_ms = {"end_silence": 500, "first_token": 1000 * token_s + 10 * n}
        talk = Conversation().turns(2, sum(stages_ms.values()) / 1000, stages_ms=stages_ms)
        about = {"source": Call.Source.EXTERNAL, "agent": agent, "agent_version": version, **fields}
        calls.append(written_call(agent.workspace, talk, Snapshot(agent=agent.name), **about))
        incidents.sweep()
    return calls


@pytest.fixture
def hook():
    """Gives its address, and the bodies that it was sent by path. It refuses whatever is sent to /down."""
    received = {}

    async def receiver(scope, receive, send):
        received.setdefault(scope["path"], []).append(json.loads((await receive())["body"]))
        await Response(status_code=503 if scope["path"] == "/down" else 200)(scope, receive, send)

    with serve_asgi(receiver) as url:
        yield url, received


@pytest.fixture
def mail(settings):
    received = []

    class Smtp(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 ready\r\n")
            for line in self.rfile:
                if line.upper().startswith(b"DATA"):
                    self.wfile.write(b"354 go on\r\n")
                    lines = b"".join(iter(self.rfile.readline, b".\r\n"))
                    received.append(message_from_bytes(lines, policy=policy.default))
                self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")

    with socketserver.TCPServer((LOOPBACK, 0), Smtp) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = server.server_address
        settings.EMAIL_URL = f"smtp://{LOOPBACK}:{settings.EMAIL_PORT}"
        yield received
        server.shutdown()


def test_a_slow_version_raises_one_alert_everywhere_and_it_closes_by_itself(
    workspace, agent, api, admin_api, admin_client, hook, mail
):
    url, received = hook
    Destination.objects.create(workspace=workspace, address=f"{url}/webhook", secret="shared")
    Destination.objects.create(workspace=workspace, kind="slack", secret=f"{url}/slack")
    Destination.objects.create(workspace=workspace, kind="email", address="a@example.com, b@example.com")
    Destination.objects.create(workspace=Workspace.objects.create(name="Other"), kind="slack", secret=f"{url}/other")
    take_calls(agent, 8, 0.3)
    slow = take_calls(agent, 6, 1.3, version="2")

    (alert,) = api.get("/api/alerts/").json()["results"]
    facts = alert["facts"]
    assert alert["title"] == "front desk: median wait rose from 0.83 s to 1.82 s with version 2"
    assert (alert["kind"], alert["times_raised"], facts["version_before"]) == ("drift", 1, "1")
    assert facts["stage"] == {"name": "first_token", "before_ms": 335, "after_ms": 1325}
    assert facts["since"] == slow[0].started_at.isoformat()
    assert [call["id"] for call in facts["calls"]] == [str(call.pk) for call in slow[:2:-1]]
    assert slow[-1].get_absolute_url() in admin_client.get("/lab/needs-you/").text
    metrics, labels = admin_api.get("/metrics").text, '{agent="front desk",workspace="Test workspace"}'
    assert f"voicelab_agent_drifting{labels} 1.0" in metrics
    assert f"voicelab_agent_median_wait_seconds{labels} 0.86" in metrics
    assert f"voicelab_agent_failed_verdict_ratio{labels}" not in metrics

    take_calls(agent, 10, 0.3, version="3")
    sending.deliver_owed()
    sending.deliver_owed()

    assert (api.get("/api/alerts/").json()["results"], Incident.objects.count()) == ([], 1)
    assert received.keys() == {"/webhook", "/slack"}
    assert [body["type"] for body in received["/webhook"]] == ["drift", "resolved"]
    assert {body["id"] for body in received["/webhook"]} == {alert["id"]}
    assert "the model's first token" in received["/slack"][0]["text"]
    assert [("Resolved" in each["Subject"], each["To"]) for each in mail] == [
        (is_over, "a@example.com, b@example.com") for is_over in (False, True)
    ]


def test_neither_another_agent_nor_a_test_call_is_compared(workspace, agent):
    take_calls(agent, 7, 0.3)
    take_calls(Agent.objects.create(workspace=workspace, name="slower"), 5, 1.3)
    take_calls(agent, 5, 1.3, is_test=True)

    assert not NeedsYouItem.objects.exists()


def test_a_dismissed_drift_is_the_new_normal_and_an_alert_goes_with_its_agent(agent):
    take_calls(agent, 6, 0.3)
    take_calls(agent, 5, 1.3)
    dismiss(NeedsYouItem.objects.get())
    take_calls(agent, 3, 1.3)
    assert not NeedsYouItem.objects.exists()

    take_calls(agent, 4, 3)
    assert "s to 3.5" in NeedsYouItem.objects.get().title
    agent.delete()
    incidents.sweep()
    assert not NeedsYouItem.objects.exists()


def test_suites_and_connections_are_sent_once_and_as_text(workspace, hook):
    url, received = hook
    Destination.objects.create(workspace=workspace, kind="slack", secret=f"{url}/slack")
    for key in ("suite:1", "suite:1", "connection:1", "rerank:careful"):
        raise_item(workspace, key, f"<!channel> {key}", "For +12025550142.")
    withdraw_item(workspace, "rerank:careful")

    sending.deliver_owed()

    assert [body["text"] for body in received["/slack"]] == [
        f"[Test workspace] &lt;!channel&gt; {key}\nFor +…42.\n/lab/needs-you/" for key in ("suite:1", "connection:1")
    ]


def test_a_destination_that_stays_down_is_given_up_and_reported(workspace, hook, monkeypatch, caplog):
    url, received = hook
    monkeypatch.setattr(sending, "MOST_ATTEMPTS", 2)
    Destination.objects.create(workspace=workspace, kind="slack", secret=f"{url}/down")
    raise_item(workspace, "suite:1", "It failed", "")

    sending.deliver_owed()
    sending.deliver_owed()
    assert len(received["/down"]) == 1
    Delivery.objects.update(due_at=timezone.now())
    sending.deliver_owed()

    assert (len(received["/down"]), Delivery.objects.count()) == (2, 0)
    assert "status 503" in NeedsYouItem.objects.get(key__startswith="destination").detail
    assert "/down" not in caplog.text


def test_the_form_tries_a_destination_and_never_shows_a_hooks_address(workspace, admin_client, hook):
    url, received = hook
    forms, slack = "/admin/alerts/destination/", {"kind": "slack", "address": f"{url}/slack"}

    assert admin_client.post(f"{forms}test/", slack).json()["ok"]
    assert "EMAIL_URL" in admin_client.post(f"{forms}test/", {"kind": "email", "address": "a@example.com"}).text
    assert "signing secret" in admin_client.post(f"{forms}test/", {"kind": "webhook", "address": url}).text
    admin_client.post(f"{forms}add/", slack)

    saved = Destination.objects.get()
    assert (saved.address, saved.secret, len(received["/slack"])) == ("", f"{url}/slack", 1)
    assert url not in admin_client.get(f"{forms}{saved.pk}/change/").text
