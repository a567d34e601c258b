import re

import pytest
from django.contrib.auth.models import Permission, User
from django.forms.models import model_to_dict

from voicelab.directory.models import Contact
from voicelab.profiles.briefs.brief import build_brief
from voicelab.profiles.drafts import create_draft
from voicelab.profiles.editing import put_profile
from voicelab.profiles.models import Draft, HumanProfile
from voicelab.workspaces.founding import add_member
from voicelab.workspaces.models import Membership, Role, Workspace
from voicelab.workspaces.tokens import find_token

PASSWORD = "a long and unusual phrase"


@pytest.fixture
def other(db):
    return Workspace.objects.create(name="Elsewhere")


@pytest.fixture
def staff(db, signed_in):
    return signed_in(User.objects.create_superuser("staff"))


def test_a_new_contact_joins_the_current_workspace_with_its_number_normalised(operator, other, signed_in):
    add_member(other, operator)
    client = signed_in(operator)

    client.post("/lab/workspaces/", {"workspace": other.pk})
    client.post("/admin/profiles/contact/add/", {"number": "(415) 555-0123"})
    again = client.post("/admin/profiles/contact/add/", {"number": "+14155550123"})

    assert Contact.objects.values_list("workspace", "number").get() == (other.pk, "+14155550123")
    assert "already has +14155550123" in again.text


def test_a_duplicate_within_the_workspace_is_a_form_error(furnished, administrator, signed_in):
    page = signed_in(administrator).post("/admin/profiles/regionallanguage/add/", {"place": "Goa", "language": "pt"})

    assert "already exists" in page.text


def test_a_viewer_reads_but_cannot_write(furnished, member, signed_in):
    draft, client = create_draft(furnished), signed_in(member("viewer"))

    assert client.get(f"/admin/profiles/draft/{draft.pk}/change/", follow=True).status_code == 200
    assert "unhurried" in client.get(f"/admin/profiles/humanprofile/{HumanProfile.objects.first().pk}/change/").text
    assert client.post(draft.get_absolute_url(), {"speed": "1.2"}).status_code == 403
    assert client.get("/admin/profiles/contact/add/").status_code == 403


def test_a_role_in_one_workspace_gives_nothing_in_another(operator, other, signed_in):
    add_member(other, operator, Role.VIEWER)
    draft, client = create_draft(other), signed_in(operator)

    client.post("/admin/profiles/draft/", {"action": "delete_selected", "_selected_action": draft.pk, "post": "yes"})

    assert client.post(draft.get_absolute_url(), {"speed": "1.2"}).status_code == 403
    assert Draft.objects.get().settings == {}


def test_an_administrator_adds_a_new_member_who_can_sign_in(administrator, signed_in, client):
    signed_in(administrator).post(
        "/admin/profiles/membership/add/", {"username": "mira", "password": PASSWORD, "role": "viewer"}
    )

    client.post("/admin/login/", {"username": "mira", "password": PASSWORD})

    assert client.get("/admin/profiles/draft/").status_code == 200


def test_only_platform_staff_manage_users_across_workspaces(workspace, administrator, other, member, signed_in, staff):
    outsider = member("operator", other)
    administrator.user_permissions.set(Permission.objects.filter(content_type__model="user"))
    form = {"username": outsider.username, "password": PASSWORD, "role": "viewer"}
    client = signed_in(administrator)

    assert "This name is taken" in client.post("/admin/profiles/membership/add/", form).text
    assert client.get(f"/admin/auth/user/{outsider.pk}/password/").status_code == 403
    assert staff.get(f"/admin/auth/user/{outsider.pk}/change/").status_code == 200
    assert "This name is taken" in staff.post("/admin/profiles/membership/add/", form).text
    assert "keeps their password" in staff.post("/admin/profiles/membership/add/", {**form, "is_existing": "on"}).text
    assert not Membership.objects.filter(workspace=workspace, user=outsider).exists()
    staff.post("/admin/profiles/membership/add/", {**form, "password": "", "is_existing": "on"})
    assert Membership.objects.get(workspace=workspace, user=outsider).role == "viewer"
    assert not User.objects.get(pk=outsider.pk).check_password(PASSWORD)


def test_an_administrator_cannot_lock_themselves_out(administrator, signed_in):
    own = f"/admin/profiles/membership/{administrator.memberships.get().pk}"

    assert signed_in(administrator).post(f"{own}/change/", {"role": "viewer"}).status_code == 403


def test_a_token_is_shown_once_and_can_be_revoked(administrator, signed_in):
    client = signed_in(administrator)

    [secret] = re.findall(r'id="token">([^<]+)', client.post("/admin/profiles/apitoken/add/", {"name": "CI"}).text)

    token = find_token(secret)
    assert token.user == administrator
    assert secret not in client.get("/admin/profiles/apitoken/").text
    client.post("/admin/profiles/apitoken/", {"action": "revoke", "_selected_action": token.pk})
    assert find_token(secret) is None


def test_a_workspace_is_made_with_its_targets_and_presets_and_can_be_deleted(workspace, staff):
    form = {**model_to_dict(workspace), **dict(workspace.targets), "name": "New", "respect_words": "sir\r\n\r\nji"}
    form["keep_days"] = ""
    form["stock_phrases"] = "\n".join(form["stock_phrases"])

    assert "greater than 0" in staff.post("/admin/profiles/workspace/add/", {**form, "reply_s": 0}).text
    staff.post("/admin/profiles/workspace/add/", {**form, "reply_s": 1.5})

    made = Workspace.objects.get(name="New")
    assert made.target_values == {"reply_s": 1.5, "respect_words": ["sir", "ji"]}
    put_profile(made, "contact", "+14155550123", {"human_profile": "Calm support"})
    staff.post(f"/admin/profiles/workspace/{made.pk}/delete/", {"post": "yes"})
    assert not Workspace.objects.filter(name="New").exists()


def test_a_preset_can_be_edited_but_not_deleted_while_in_use(furnished, administrator, signed_in):
    put_profile(furnished, "default", "", {"human_profile": "Calm support"})
    url = f"/admin/profiles/humanprofile/{HumanProfile.objects.get(name='Calm support').pk}"
    client = signed_in(administrator)

    client.post(f"{url}/change/", {"direction": "Be still.", "energy": "high", "wishes": ["jitter"]})
    client.post(f"{url}/delete/", {"post": "yes"})

    assert "Sound lively and energetic.\nBe still." in build_brief(furnished).instructions.text
