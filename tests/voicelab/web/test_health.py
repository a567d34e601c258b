from prometheus_client.parser import text_string_to_metric_families

from calls.models import Call
from voicelab.web import health
from voicelab.workspaces.founding import add_member
from voicelab.workspaces.models import Role, Workspace


def test_health_names_the_missing_worker_while_the_web_process_is_ready(client, db):
    health.forget_heartbeats()
    health.beat_heart("reviews")

    answer = client.get("/healthz")

    assert answer.status_code == 503
    assert set(answer.json()["waiting_for"]) - {"model_server"} == {"calls_worker", "default_worker"}
    assert client.get("/healthz/ready").status_code == 200


def test_metrics_need_an_administrator(client, api):
    assert client.get("/metrics").status_code == 401
    assert api.get("/metrics").status_code == 403


def test_metrics_count_only_the_tokens_workspace(api, workspace, operator):
    add_member(workspace, operator, Role.ADMINISTRATOR)
    for owner in (workspace, Workspace.objects.create(name="Another")):
        Call.objects.create(workspace=owner, snapshot={}, status="done")
    api.get("/healthz/live")

    answer = api.get("/metrics", HTTP_ACCEPT="text/plain;version=0.0.4")

    families = text_string_to_metric_families(answer.text)
    values = {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}
    assert values["voicelab_calls", "done"] == 1
    assert values["voicelab_part_up", "database"] == 1
    assert ("voicelab_queued_tasks", "reviews") in values
    assert any(key[0] == "voicelab_request_seconds_count" for key in values)


def test_a_worker_with_another_secret_key_is_noticed(settings):
    health.beat_heart("calls")
    assert health.passes("same_secret_key")

    settings.SECRET_KEY = "another"

    assert not health.passes("same_secret_key")
