"""What keeps the admin quick on long tables leaves what it shows true."""

from datetime import timedelta

import pytest
from django.utils import timezone

from calls.models import Call
from voicelab.directory.models import Contact
from voicelab.profiles.models import Draft


@pytest.fixture
def calls(workspace):
    contact = Contact.objects.create(workspace=workspace, number="+14155550100")
    return Call.objects.bulk_create(
        Call(workspace=workspace, contact=contact, snapshot={}, duration_s=n, started_at=timezone.now() - timedelta(n))
        for n in range(60)
    )


def test_a_later_page_holds_the_next_rows_in_the_order_asked_for(admin_client, calls):
    def listed(query):
        return list(admin_client.get(f"/admin/calls/call/?{query}").context["cl"].result_list)

    assert listed("p=2") == calls[25:50]
    assert listed("p=3&o=-7") == calls[9::-1]


def test_deleting_a_contact_says_how_much_goes_with_them(admin_client, calls):
    page = admin_client.get(f"/admin/profiles/contact/{calls[0].contact_id}/delete/")

    assert dict(page.context["model_count"]) == {"contacts": 1, "calls": 60}


@pytest.mark.parametrize("page", ["/lab/place-call/", "/lab/experiment/", "/lab/who-gets-what/"])
def test_a_form_lists_the_latest_drafts_and_an_older_one_that_was_chosen(admin_client, workspace, page):
    chosen, unlisted, *latest = (Draft.objects.create(workspace=workspace, name=f"Take {n}.") for n in range(52))

    shown = admin_client.get(page, {"draft": chosen.pk}).text

    assert all(draft.name in shown for draft in (chosen, *latest))
    assert unlisted.name not in shown
    assert admin_client.get(page, {"draft": "none"}).status_code in (200, 404)
