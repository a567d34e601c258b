import pytest

from calls.models import Call
from calls.vendors.models import VendorAccount
from tests.support.inputs import value_in
from voicelab.profiles.drafts import create_draft


def test_a_paid_call_is_placed_only_at_the_cost_that_was_shown(client, workspace, operator):
    client.force_login(operator)
    VendorAccount.objects.create(workspace=workspace, vendor="gemini_live", api_key="k", address="https://127.0.0.1:1")
    form = {"scenario": "interruptions", "draft": create_draft(workspace, settings={"engine": "gemini_live"}).pk}

    shown = value_in(client.post("/lab/place-call/", form).text, "notice")
    form |= {"scenario": "hesitant", "accept": ""}
    dearer = value_in(client.post("/lab/place-call/", form | {"notice": shown}).text, "notice")

    assert ("cost $0.24" in shown, "cost $0.36" in dearer, Call.objects.count()) == (True, True, 0)
    client.post("/lab/place-call/", form | {"notice": dearer})
    assert Call.objects.get().likely_cost == pytest.approx(0.36)
