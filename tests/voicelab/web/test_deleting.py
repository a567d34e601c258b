"""Delete pages, in every app."""

import re

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import User
from django.db import transaction

from calls.models import Call
from reviews.tuning.models import Run
from tests.isolation.rows import OURS, populate
from voicelab.directory.models import Contact, Line
from voicelab.profiles.drafts import create_draft
from voicelab.profiles.editing import put_profile
from voicelab.workspaces.models import Workspace


@pytest.fixture
def staff(db, signed_in):
    """A row of every model, linked in every way that it can be, and some that only a number or an id ties together."""
    populate(OURS)
    workspace = Workspace.objects.get()
    for scope in ("line", "contact"):
        put_profile(workspace, scope, OURS.number, {"speed": 0.8})
        create_draft(workspace, name=f"Slower {scope}", scope=scope, target=OURS.number, settings={"speed": 0.7})
    in_their_voice = {"scenario": {"contact_id": OURS.id}}
    Call.objects.create(workspace=workspace, source=Call.Source.SCRIPTED, snapshot=in_their_voice)
    Run.objects.update(plan={"scripts": [], "audience": {"contact": OURS.number}})
    return signed_in(User.objects.create_superuser("staff"))


def stored_keys():
    return {model: set(model._base_manager.values_list("pk", flat=True)) for model in apps.get_models()}


@pytest.mark.parametrize("in_bulk", [False, True])
def test_every_delete_page_counts_exactly_what_goes(staff, in_bulk):
    tried = set()
    for model in admin.site._registry:
        row = model._base_manager.filter(pk=OURS.uuid if model._meta.pk.get_internal_type() == "UUIDField" else OURS.id)
        if not (row := row.first()):
            continue
        changelist = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        chosen = {"action": "delete_selected", "_selected_action": row.pk} if in_bulk else {}
        url = changelist if in_bulk else f"{changelist}{row.pk}/delete/"
        with transaction.atomic():
            page = staff.post(url, chosen) if in_bulk else staff.get(url)
            before = stored_keys()
            staff.post(url, {**chosen, "post": "yes"})
            lost = {kind: before[kind] - keys for kind, keys in stored_keys().items()}
            transaction.set_rollback(True)
        if gone := {str(kind._meta.verbose_name_plural): len(keys) for kind, keys in lost.items() if keys}:
            listed = {str(kind): count for kind, count in page.context["model_count"] if "stored files" not in kind}
            assert listed == gone, url
            tried.add(model)

    assert tried >= {Call, Contact, Line, Run, Workspace, User}


def test_a_lines_delete_page_names_its_drafts_and_what_loses_it(staff):
    page = staff.get(f"/admin/profiles/line/{OURS.id}/delete/").text

    assert "Drafts: Slower line" in page
    assert "Calls that stay, but lose their link to the line: ourword" in page


def test_a_delete_page_spells_the_plural_of_every_kind(staff):
    page = staff.get(f"/admin/profiles/workspace/{Workspace.objects.get().pk}/delete/").text

    kinds = re.findall(r"([A-Z][a-z ]+): \d", page)

    assert "Recent queries" in kinds
    assert [kind for kind in kinds if re.search(r"([^aeiou]y|ch|sh|ss|x)s$", kind)] == []
