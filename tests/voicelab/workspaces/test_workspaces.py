"""Which workspace a page shows and a form writes to, and who may be in it."""

from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from calls.models import Call
from calls.record.records import open_call
from calls.record.snapshotting import take_snapshot
from reviews.tuning.models import Run
from tests.support.pages import form_at, forms_of, workspace_named
from voicelab.directory.models import Contact, Line
from voicelab.profiles.drafts import create_draft
from voicelab.profiles.editing import put_profile
from voicelab.profiles.models import Draft, Profile
from voicelab.workspaces.founding import add_member
from voicelab.workspaces.models import Membership, Role, Workspace
from voicelab.workspaces.tokens import find_token, issue_token

CONTACTS = "/admin/profiles/contact/"


@pytest.fixture
def clinic(workspace, administrator):
    clinic = Workspace.objects.create(name="Clinic")
    add_member(clinic, administrator, Role.ADMINISTRATOR)
    return clinic


def switch(client, workspace, page=CONTACTS):
    return form_at(client, page, f"Switch to {workspace}").send(client, follow=True)


def test_the_header_switches_the_workspace_whose_rows_a_list_shows(workspace, clinic, administrator, signed_in):
    Contact.objects.create(workspace=workspace, number="+14155550101", name="Cyclist")
    Contact.objects.create(workspace=clinic, number="+14155550102", name="Patient")
    client = signed_in(administrator)

    pages = client.get(CONTACTS), switch(client, clinic)

    assert [(workspace_named(page), "Cyclist" in page.text, "Patient" in page.text) for page in pages] == [
        ("Test workspace", True, False),
        ("Clinic", False, True),
    ]


def test_a_list_offers_to_show_all_only_when_it_is_narrowed(workspace, administrator, signed_in):
    Contact.objects.create(workspace=workspace, number="+14155550101", name="Cyclist")
    client = signed_in(administrator)

    assert ["Show all" in client.get(CONTACTS + query).text for query in ("", "?q=Patient")] == [False, True]


def test_a_command_names_its_workspace_when_it_had_to_choose_one(workspace, tmp_path, capsys):
    (sheet := tmp_path / "contacts.csv").write_text("number\n+14155550101\n")

    def notice(*options):
        call_command("import_contacts", sheet, *options)
        return capsys.readouterr().err

    assert notice() == ""
    Workspace.objects.create(name="Clinic")
    assert "Using the first workspace, “Test workspace”" in notice()
    assert notice("--workspace", "Clinic") == ""


def test_switching_from_a_page_that_the_other_role_may_not_see_leads_home(clinic, administrator, signed_in):
    add_member(clinic, administrator, Role.VIEWER)

    page = switch(signed_in(administrator), clinic, "/admin/profiles/membership/")

    assert (page.status_code, page.wsgi_request.path) == (200, "/lab/home/")


def test_creating_a_workspace_enters_it_even_on_a_double_click(workspace, signed_in):
    staff = User.objects.create_superuser("staff")
    client = signed_in(staff)
    creation = form_at(client, "/admin/profiles/workspace/add/")

    creation.send(signed_in(staff), name="Clinic")  # The answer to the first click never arrives.
    creation.send(client, name="Clinic")
    form_at(client, "/admin/profiles/membership/add/").send(client, username="mira", password="a long, odd phrase")

    assert Membership.objects.get(user__username="mira").workspace.name == "Clinic"


def test_a_form_writes_where_it_was_drawn_after_another_tab_switched(workspace, clinic, administrator, signed_in):
    for each in (workspace, clinic):
        put_profile(each, "purpose", "support", {"speed": 1.1})
    client = signed_in(administrator)
    contact, profiles = form_at(client, f"{CONTACTS}add/"), form_at(client, "/lab/profiles/import/", "Import")

    switch(client, clinic)
    page = contact.send(client, number="+14155550123", follow=True)
    switch(client, clinic)
    profiles.send(client, file=SimpleUploadedFile("profiles.toml", b"[default]\nspeed = 0.9"), prune="on")

    assert (Contact.objects.get().workspace, workspace_named(page)) == (workspace, workspace.name)
    assert Profile.objects.get(workspace=workspace, scope="purpose").settings == {}
    assert Profile.objects.get(workspace=clinic).settings == {"speed": 1.1}


def test_a_pages_script_stays_in_the_workspace_that_it_names(workspace, clinic, administrator, signed_in):
    client = signed_in(administrator)
    switch(client, clinic)

    client.post("/api/drafts/", {"name": "Ours"}, "application/json", headers={"X-Workspace": str(workspace.pk)})

    assert Draft.objects.get().workspace == workspace
    assert workspace_named(client.get(CONTACTS)) == "Clinic"


def test_a_form_of_a_deleted_workspace_writes_nowhere(clinic, administrator, signed_in):
    client = signed_in(administrator)
    switch(client, clinic)
    form = form_at(client, "/lab/drafts/new/")

    clinic.delete()

    assert "no longer in" in form.send(client).text
    assert not Draft.objects.exists()


def test_a_row_is_saved_with_the_rights_of_its_own_workspace_which_it_enters(clinic, member, signed_in):
    add_member(clinic, user := member("viewer"), Role.OPERATOR)
    draft, contact = create_draft(clinic), Contact.objects.create(workspace=clinic, number="+14155550102")
    browsing = signed_in(user)

    signed_in(user).post(draft.get_absolute_url(), {"speed": "1.2"})
    signed_in(user).post(f"{CONTACTS}{contact.pk}/change/", {"name": "Asha"})

    assert (Draft.objects.get().settings, Contact.objects.get().name) == ({"speed": 1.2}, "Asha")
    assert signed_in(user).post("/lab/drafts/new/", {"speed": "1.2"}).status_code == 403
    browsing.get(draft.get_absolute_url(), headers={"Sec-Fetch-Dest": "empty"})
    assert workspace_named(browsing.get(CONTACTS)) == "Test workspace"
    assert [workspace_named(browsing.get(path)) for path in (draft.get_absolute_url(), CONTACTS)] == ["Clinic"] * 2


def test_only_an_administrator_deletes_a_call(workspace, operator, administrator, signed_in):
    call = open_call(workspace, take_snapshot(workspace), source=Call.Source.BROWSER)
    Call.objects.update(status=Call.Status.DONE)
    page, confirmed = f"/admin/calls/call/{call.pk}/delete/", {"post": "yes"}

    refused = signed_in(operator).post(page, confirmed)
    signed_in(operator).post(
        "/admin/calls/call/", {"action": "delete_selected", "_selected_action": call.pk, **confirmed}
    )

    assert (refused.status_code, Call.objects.count()) == (403, 1)
    signed_in(administrator).post(page, confirmed)
    assert not Call.objects.exists()


def test_only_an_administrator_deletes_a_run(workspace, operator, administrator, signed_in):
    run = Run.objects.create(workspace=workspace, kind=Run.Kind.SUITE, plan={"scripts": []})
    page = f"/admin/tuning/run/{run.pk}/delete/"

    assert [signed_in(user).get(page).status_code for user in (operator, administrator)] == [403, 200]


def test_an_operator_cannot_make_a_line_by_aiming_a_draft_at_it(operator, api, signed_in):
    aim = {"scope": "line", "target": "+14155550177"}

    page = signed_in(operator).post("/lab/drafts/new/", {"name": "Mine", **aim})

    assert (page.status_code, api.post("/api/drafts/", aim).status_code) == (200, 400)
    assert not Line.objects.exists()


def test_a_removed_member_can_sign_out_and_their_token_stays_dead(workspace, operator, administrator, signed_in):
    client, token, manager = signed_in(operator), issue_token(workspace, operator), signed_in(administrator)

    manager.post(f"/admin/profiles/membership/{operator.memberships.get().pk}/delete/", {"post": "yes"})
    [log_out] = forms_of(client.get("/", follow=True))
    log_out.send(client)
    add_member(workspace, operator)

    assert client.get("/lab/home/").url.startswith("/admin/login/")
    assert find_token(token) is None


@pytest.mark.parametrize("flag", ["is_active", "is_superuser"])
def test_a_token_does_not_come_back_with_its_users_account(workspace, flag):
    user = User.objects.create_superuser("staff")
    token = issue_token(workspace, user)

    for value in (False, True):
        setattr(user, flag, value)
        user.save()

    assert find_token(token) is None


def test_upgrading_revokes_the_tokens_of_those_who_had_left(workspace, operator):
    users = operator, User.objects.create_superuser("staff"), User.objects.create_user("gone")
    tokens = [issue_token(workspace, user) for user in users]

    import_module("voicelab.profiles.migrations.0002_sealed_forms").revoke_tokens_of_those_who_left(apps, None)

    assert [find_token(token) is not None for token in tokens] == [True, True, False]
