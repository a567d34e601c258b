"""Nothing that would fail, or do nothing, goes live without a warning."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from calls.vendors.models import VendorAccount
from voicelab.profiles.drafts import create_draft
from voicelab.profiles.editing import put_profile

LINE = "+14155550100"
NO_KEY, NO_EFFECT = "has no API key in this workspace", "Speech needed to interrupt is set, but has no effect"


def test_apply_warns_of_a_missing_key_and_of_a_narrower_profiles_control(
    workspace, administrator, signed_in, admin_api
):
    put_profile(workspace, "line", LINE, {"interrupt_min_ms": 300})
    put_profile(workspace, "default", "", {"voice": "john"})
    apply = f"drafts/{create_draft(workspace, settings={'engine': 'gemini_live'}).pk}/apply/"

    for answer in (signed_in(administrator).get(f"/lab/{apply}"), admin_api.get(f"/api/{apply}")):
        assert NO_KEY in answer.text
        assert f"Line {LINE}: {NO_EFFECT}" in answer.text
        assert "was chosen for another engine" in answer.text
    assert NO_KEY in admin_api.post(f"/api/{apply}").text


def test_every_way_of_writing_a_profile_warns(workspace, administrator, signed_in, admin_api, tmp_path, capsys):
    def file(number):
        return f'[line."{number}"]\nengine = "gemini_live"\ninterrupt_min_ms = 300\n'.encode()

    (path := tmp_path / "profiles.toml").write_bytes(file("+14155550101"))
    call_command("import_profiles", path, workspace=workspace.name)
    upload = {"file": SimpleUploadedFile("profiles.toml", file(LINE))}
    page = signed_in(administrator).post("/lab/profiles/import/", upload, follow=True)
    settings = {"engine": "gemini_live", "interrupt_min_ms": 300}
    posted = admin_api.post("/api/profiles/", {"scope": "default", "settings": settings})

    for shown in (capsys.readouterr().err, page.text, posted.text):
        assert NO_KEY in shown
        assert NO_EFFECT in shown


def test_an_engine_that_has_its_key_needs_no_warning(workspace, admin_api):
    VendorAccount.objects.create(workspace=workspace, vendor="gemini_live", api_key="a key")
    put_profile(workspace, "line", LINE, {"engine": "cascade", "interrupt_min_ms": 300})

    posted = admin_api.post("/api/profiles/", {"scope": "default", "settings": {"engine": "gemini_live"}})

    assert posted.json()["settings"] == {"engine": "gemini_live"}
    assert posted.json()["warnings"] == []
