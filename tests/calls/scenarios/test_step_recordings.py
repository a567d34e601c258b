import re

import pytest
from asgiref.sync import async_to_sync
from django.core.files.base import ContentFile

from calls.models import Scenario
from voicelab.workspaces.founding import add_member


@async_to_sync
async def body_of(response):
    return b"".join([block async for block in response])


@pytest.mark.parametrize("role", ["operator", "viewer"])
def test_a_steps_recording_downloads_from_its_scenarios_page(client, workspace, operator, role):
    scenario = Scenario.objects.create(workspace=workspace, name="captured")
    scenario.steps.create(workspace=workspace, recording=ContentFile(b"0123456789", "caller.flac"))
    add_member(workspace, operator, role)
    client.force_login(operator)

    page = client.get(f"/admin/calls/scenario/{scenario.pk}/change/").text
    (link,) = set(re.findall(r'href="([^"]*(?:utterances|/recording/)[^"]*)"', page))

    response = client.get(link)
    assert response.status_code == 200
    assert body_of(response) == b"0123456789"
