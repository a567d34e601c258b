"""Undoing changes to lines, human voice profiles and the language table."""

import pytest

from voicelab.directory.models import Line, RegionalLanguage
from voicelab.profiles.drafts import create_draft
from voicelab.profiles.editing import put_profile
from voicelab.profiles.models import Change, Draft, HumanProfile, Profile

LINE = "+14155550100"
TABLES = [
    (Line, {"number": LINE, "name": "Desk", "purpose": "sales"}, {"name": "", "purpose": "support"}),
    (
        HumanProfile,
        {"name": "Mine", "energy": "high", "wishes": ["jitter"]},
        {"direction": "Be still.", "energy": "low"},
    ),
    (RegionalLanguage, {"place": "Porto", "language": "pt"}, {"place": "Oporto", "language": "es"}),
]


@pytest.fixture
def pages(administrator, signed_in):
    return signed_in(administrator)


def post(pages, model, action, form):
    row = "" if action == "add" else f"{model.objects.get().pk}/"
    assert pages.post(f"/admin/profiles/{model._meta.model_name}/{row}{action}/", form).status_code == 302
    return Change.objects.first()


def stored(model):
    return [{**row, "id": None} for row in model.objects.values()]


@pytest.mark.parametrize(("model", "added", "edited"), TABLES)
def test_adding_editing_and_deleting_are_undone_in_turn(pages, model, added, edited):
    steps = [
        (stored(model), post(pages, model, action, form))
        for action, form in (("add", added), ("change", edited), ("delete", {"post": "yes"}))
    ]

    assert pages.get("/admin/profiles/change/").status_code == 200
    assert pages.post(steps[1][1].get_absolute_url()).status_code == 409
    for before, change in reversed(steps):
        assert "is undone" in pages.post(change.get_absolute_url(), follow=True).text
        assert stored(model) == before


def test_an_undo_keeps_a_later_edit_to_another_field_and_refuses_one_to_its_own(pages):
    post(pages, HumanProfile, "add", {"name": "Mine"})
    first = post(pages, HumanProfile, "change", {"energy": "high"})
    second = post(pages, HumanProfile, "change", {"energy": "low"})
    post(pages, HumanProfile, "change", {"energy": "low", "direction": "Be still."})

    assert "energy changed again since" in pages.post(first.get_absolute_url()).text
    pages.post(second.get_absolute_url())

    assert HumanProfile.objects.values_list("steering", "direction").get() == ({"energy": "high"}, "Be still.")


def test_one_undo_returns_a_deleted_line_with_its_name_purpose_settings_and_drafts(workspace, pages):
    post(pages, Line, "add", TABLES[0][1])
    put_profile(workspace, "line", LINE, {"speed": 0.8})
    create_draft(workspace, name="Slower", scope="line", target=LINE, settings={"speed": 0.7})
    chosen = {"action": "delete_selected", "_selected_action": Line.objects.get().pk, "post": "yes"}

    pages.post("/admin/profiles/line/", chosen)
    assert not any(model.objects.exists() for model in (Line, Profile, Draft))
    pages.post(Change.objects.first().get_absolute_url())

    assert Line.objects.values_list("name", "purpose").get() == ("Desk", "sales")
    assert Profile.objects.get().settings == {"speed": 0.8}
    assert Draft.objects.values_list("name", "target", "settings").get() == ("Slower", LINE, {"speed": 0.7})


def test_undoing_an_addition_takes_nothing_newer_with_it(workspace, pages):
    additions = [post(pages, model, "add", added) for model, added, _ in TABLES[:2]]
    put_profile(workspace, "line", LINE, {"human_profile": "Mine"})

    assert [pages.post(change.get_absolute_url()).status_code for change in additions] == [409, 409]


def test_an_operator_cannot_undo_a_change_to_a_line(pages, api):
    assert api.post(f"/api/changes/{post(pages, Line, 'add', {'number': LINE}).pk}/undo/").status_code == 403
