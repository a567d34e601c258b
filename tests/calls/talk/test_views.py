import html
import re
from uuid import uuid4

import pytest
from django.test import Client

from calls.assistant.models import Conversation
from voicelab.directory.models import Contact
from voicelab.profiles.drafts import create_draft
from voicelab.workspaces.founding import add_member
from voicelab.workspaces.models import Role, Workspace

LINE = {"label": "Writing", "evidence": "12 characters", "tone": "busy"}


@pytest.fixture
def signed_in(workspace, django_user_model):
    def signed_in(name, role=Role.OPERATOR):
        user, _ = django_user_model.objects.get_or_create(username=name)
        add_member(workspace, user, role)
        client = Client()
        client.force_login(user)
        return client

    return signed_in


def test_every_page_needs_a_login(client, db):
    paths = ["talk/", "talk/line/", f"talk/arrived/{uuid4()}/", f"talk/timelines/{uuid4()}/", "traces/", "watch/"]
    assert {client.get(f"/lab/{path}").status_code for path in paths} == {302}


def test_another_workspaces_draft_and_conversation_are_not_found(signed_in):
    client, other = signed_in("ana"), Workspace.objects.create(name="Other")
    chat = Conversation.objects.create(pk=uuid4(), workspace=other, kind="chat")
    paths = [f"?draft={create_draft(other).pk}", "?draft=x", f"?conversation={chat.pk}", "?conversation=x"]
    assert {client.get(f"/lab/talk/{path}").status_code for path in [*paths, f"timelines/{chat.pk}/"]} == {404}


def test_a_viewer_is_told_which_role_talking_needs(signed_in):
    assert "needs the operator role" in signed_in("vi", Role.VIEWER).get("/lab/talk/").text


def test_a_line_reaches_its_own_users_other_device_and_nobody_else(signed_in):
    phone, watch, colleague = signed_in("ana"), signed_in("ana"), signed_in("ben")

    assert phone.post("/lab/talk/line/", LINE, "application/json").status_code == 200
    for bad in ({**LINE, "label": "x" * 201}, {**LINE, "tone": "<b>"}, {**LINE, "text": "words"}, "["):
        assert phone.post("/lab/talk/line/", bad, "application/json").status_code == 400

    assert watch.get("/lab/talk/line/").json()["line"] == LINE
    assert colleague.get("/lab/talk/line/").json() == {"line": None, "age_s": None}


def test_contacts_are_found_by_name_or_number_in_this_workspace_alone(signed_in, workspace):
    Contact.objects.create(workspace=Workspace.objects.create(name="Other"), name="Ada Other", number="+14155550102")
    Contact.objects.create(workspace=workspace, name="Ada", number="+442079460123")
    Contact.objects.bulk_create(
        Contact(workspace=workspace, name=f"Adam {n}", number=f"+120255501{n:02}") for n in range(30)
    )
    client = signed_in("ana")

    def found(typed):
        return [contact["name"] for contact in client.post("/lab/talk/contacts/", {"typed": typed}).json()["contacts"]]

    assert (found("ada")[0], len(found("ada"))) == ("Ada", 21)
    assert found("020 7946 0123") == ["Ada"]
    assert found("Other") == found("%") == []


def test_a_contacts_page_links_to_them_without_their_number(signed_in, workspace):
    client, contact = signed_in("ana"), Contact.objects.create(workspace=workspace, number="+14155550102")

    page = client.get(f"/admin/profiles/contact/{contact.pk}/change/").text
    links = [html.unescape(link) for link in re.findall(r'href="([^"]*)"', page)]

    assert [link for link in links if "4155550102" in link] == []
    assert ["4155550102" in client.get(link).text for link in links if "contact_id" in link] == [True, True]
