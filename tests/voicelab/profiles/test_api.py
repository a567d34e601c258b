import pytest
from rest_framework.test import APIClient

from voicelab.directory.models import Contact, Line
from voicelab.profiles.models import Profile
from voicelab.workspaces.models import ApiToken, Membership
from voicelab.workspaces.tokens import issue_token, revoke_tokens

LINE = {"scope": "line", "target": "+14155550100"}


def test_posting_a_profile_creates_its_line_and_replaces_what_was_there(admin_api):
    admin_api.post("/api/profiles/", {**LINE, "settings": {"speed": 1.1}})
    response = admin_api.post("/api/profiles/", {**LINE, "target": "415-555-0100", "settings": {"greeting": ""}})

    [listed] = admin_api.get("/api/profiles/", LINE).json()["results"]
    assert response.status_code == 201
    assert listed | {"warnings": []} == response.json()
    assert (listed["settings"], Line.objects.get().number) == ({"greeting": ""}, "+14155550100")


def test_resolve_gives_each_values_layer_and_kind_and_stores_nothing(admin_api):
    admin_api.post("/api/profiles/", {"scope": "workspace", "settings": {"persona": "You are Mira."}})
    admin_api.post("/api/profiles/", {**LINE, "settings": {"end_silence_ms": 300}})

    brief = admin_api.get("/api/resolve/?purpose=&line=+14155550100&contact=+15550100123").json()

    assert brief["settings"]["end_silence_ms"] == {
        "value": 300,
        "source": "line",
        "kind": "engine",
        "lab_enforced": True,
    }
    assert (brief["settings"]["speed"]["source"], brief["settings"]["speed"]["builtin"]) == ("workspace", True)
    assert "builtin" not in brief["settings"]["persona"]
    assert brief["instructions"].startswith("You are Mira.")
    assert brief["contact"] == "+15550100123"
    assert not Contact.objects.exists()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({**LINE, "settings": {"end_silence_ms": 9}}, "from 100 to 5000"),
        ({**LINE, "settings": {"volume": 9}}, "'volume' is not a control"),
        ({**LINE, "settings": {"speed": None}}, "speed must be"),
        ({**LINE, "settings": []}, "dictionary"),
        ({**LINE, "settings": {}, "taget": ""}, "No such field"),
        ({"scope": "line", "target": "soon", "settings": {}}, "not a phone number"),
        ({"scope": "purpose", "target": "gossip", "settings": {}}, "reception, support, sales, follow_up"),
        ({"scope": "default", "target": "sales", "settings": {}}, "takes no target"),
    ],
)
def test_a_bad_profile_is_refused_with_the_cause(admin_api, body, cause):
    response = admin_api.post("/api/profiles/", body)

    assert response.status_code == 400
    assert cause in response.text
    assert not Profile.objects.exists()
    assert not Line.objects.exists()


def test_a_draft_goes_from_an_operator_through_a_conflict_to_live_and_back(api, admin_api):
    draft = f"/api/drafts/{api.post('/api/drafts/', {'settings': {'speed': 1.1}}).json()['id']}/"
    api.patch(draft, {"settings": {"speed": None, "end_silence_ms": 300}})
    admin_api.post("/api/profiles/", {"scope": "default", "settings": {"greeting": ""}})

    assert api.post(f"{draft}apply/").status_code == 403
    assert admin_api.post(f"{draft}apply/").status_code == 409
    preview = admin_api.get(f"{draft}apply/").json()
    assert preview["differences"] == [{"key": "end_silence_ms", "before": None, "after": 300}]
    change = admin_api.post(f"{draft}apply/", {"profile_revision": preview["profile_revision"]}).json()
    assert change["after"] == {"greeting": "", "end_silence_ms": 300}
    assert admin_api.post(f"/api/changes/{change['id']}/undo/").json()["after"] == {"greeting": ""}


def test_the_catalogue_says_what_each_control_is_on_each_engine(api):
    catalogue = api.get("/api/controls/").json()

    [speed] = [control for control in catalogue["controls"] if control["key"] == "speed"]
    assert [support["kind"] for support in speed["support"].values()] == ["engine", "engine", "steering"]
    assert "pitch" in catalogue["unsupported"]


def test_a_token_is_stored_hashed_and_stops_with_its_membership_or_when_revoked(workspace, member):
    viewer = member("viewer")
    secret = issue_token(workspace, viewer)
    client = APIClient(headers={"Authorization": f"Bearer {secret}"})

    assert secret not in str(list(ApiToken.objects.values()))
    assert client.get("/api/profiles/").status_code == 200
    assert client.post("/api/drafts/", {}).status_code == 403
    revoke_tokens(ApiToken.objects.all())
    assert client.get("/api/profiles/").status_code == 401

    client = APIClient(headers={"Authorization": f"Bearer {issue_token(workspace, viewer)}"})
    assert client.get("/api/profiles/").status_code == 200
    Membership.objects.all().delete()
    assert client.get("/api/profiles/").status_code == 401
