"""A released version's backup, restored and then used."""

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import Permission, User
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection
from django.urls import reverse
from starlette.responses import Response

from calls.models import ScenarioStep
from tests.support.servers import serve_asgi
from tests.upgrades.release import differences
from voicelab.storage.secrets import EncryptedTextField
from voicelab.workspaces.models import Workspace


@pytest.fixture
def restored(release, transactional_db, settings):
    settings.SECRET_KEY = release.secret_key
    with serve_asgi(Response(status_code=404)) as url:
        settings.MODEL_SERVER_URL = f"{url}/v1"
        try:
            call_command("restore", release.backup)
            yield release
        finally:
            call_command("migrate", verbosity=0)  # For the tests that follow, should the restore have failed.


def saved_keys():
    fields = [field for model in apps.get_models() for field in model._meta.concrete_fields]
    encrypted = [field for field in fields if isinstance(field, EncryptedTextField)]
    return [key for field in encrypted for key in field.model._base_manager.values_list(field.name, flat=True)]


def pages_of(workspace):
    """The Lab's own pages, each list, and the page of each row."""
    yield from ("/admin/", "/lab/home/", "/lab/what-if/", "/lab/prompt-prices/", "/lab/who-gets-what/", "/lab/talk/")
    for model in admin.site._registry:
        if not hasattr(model, "workspace"):
            continue
        name, rows = (
            f"admin:{model._meta.app_label}_{model._meta.model_name}",
            model.objects.filter(workspace=workspace),
        )
        yield reverse(f"{name}_changelist")
        yield from (reverse(f"{name}_change", args=[row.pk]) for row in rows[:1])
    for label in ("calls.Call", "tuning.Run", "profiles.Draft"):
        yield from (row.get_absolute_url() for row in apps.get_model(label).objects.filter(workspace=workspace))


def test_a_backup_opens_whole(restored, client):
    with connection.cursor() as cursor:
        assert restored.lost_from(cursor) == {}
    assert ScenarioStep.objects.filter(checks={"mentions": ["nine"]}, text="When do you open?").exists()
    assert saved_keys() == [restored.saved_key] * 5
    assert Permission.objects.values("content_type").distinct().count() >= len(apps.get_models())

    media = restored.home / "media"
    files = [path for path in media.rglob("*") if path.is_file() and path.suffix != ".jsonl"]
    assert len(files) == 7
    for path in files:
        with default_storage.open(str(path.relative_to(media))) as stored:
            assert stored.read() == path.read_bytes()

    changed = {}
    for path, before in restored.answers.items():
        now = client.get(path, headers={"Authorization": f"Bearer {restored.token}"}).json()
        changed |= {path.split("/")[2] + field: values for field, *values in differences(now, before)}
    assert changed == {}

    client.force_login(User.objects.get(username="admin"))
    for workspace in Workspace.objects.all():
        entered = {"X-Workspace": str(workspace.pk)}
        statuses = {page: client.get(page, headers=entered, follow=True).status_code for page in pages_of(workspace)}
        assert {page: status for page, status in statuses.items() if status != 200} == {}
