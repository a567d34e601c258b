from importlib import import_module

import pytest

from calls.hosted.models import HOSTED_NAMES, PlatformAccount
from calls.hosted.platforms import sending
from tests.support.threads import in_thread


@pytest.fixture(params=HOSTED_NAMES)
def hosted(request, monkeypatch):
    """A stand-in for each hosted platform in turn."""
    monkeypatch.setattr(sending, "FIRST_PAUSE_S", 0)
    # Deferred: the SDKs take seconds to load.
    end = import_module("tests.support.hosted.table").HOSTED_ENDS[request.param]()
    with in_thread(end):
        yield end


@pytest.fixture
def platform_account(workspace, hosted):
    secret = "" if hosted.platform == "retell" else import_module("tests.support.hosted.base").WEBHOOK_SECRET
    return PlatformAccount.objects.create(
        workspace=workspace, platform=hosted.platform, api_key=hosted.key, webhook_secret=secret, address=hosted.address
    )
