from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.contrib.admin.models import LogEntry
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import connection

from voicelab.directory.models import Contact, Line
from voicelab.profiles.applying import apply_draft, preview_apply, undo
from voicelab.profiles.drafts import aim_draft, change_draft, create_draft, find_draft, live_profile, mark_tested
from voicelab.profiles.editing import Conflict, Difference, put_profile
from voicelab.profiles.models import Change, Draft, Profile

LINE, OTHER_LINE, CONTACT = "+14155550100", "+14155550101", "+14155550123"


def at_once(*jobs):
    """Each job's result or Conflict, run on threads that start together."""
    barrier = Barrier(len(jobs))

    def run(job):
        barrier.wait()
        try:
            return job()
        except Conflict as conflict:
            return conflict
        finally:
            connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


def test_applying_merges_and_records_who_what_and_why(workspace, administrator):
    put_profile(workspace, "default", "", {"speed": 1.1, "end_silence_ms": 900})
    draft = change_draft(create_draft(workspace), {"end_silence_ms": 400}, administrator, "/lab/reviews/1/")

    change = apply_draft(draft, administrator)

    assert live_profile(draft).settings == {"speed": 1.1, "end_silence_ms": 400}
    assert (change.username, change.review_url, change.draft) == (administrator.username, "/lab/reviews/1/", draft)
    assert change.before["end_silence_ms"] == 900
    assert draft.is_applied


def test_only_an_administrator_changes_what_is_live(workspace, operator):
    draft = create_draft(workspace, settings={"speed": 1.1}, user=operator)

    with pytest.raises(PermissionDenied):
        apply_draft(draft, operator)
    with pytest.raises(PermissionDenied):
        put_profile(workspace, "default", "", {"speed": 1.1}, operator)
    assert not Profile.objects.exists()
    with pytest.raises(PermissionDenied):
        undo(apply_draft(draft, None), operator)


def test_the_preview_shows_the_difference_the_shadows_and_whether_this_revision_was_tested(workspace):
    Line.objects.create(workspace=workspace, number=OTHER_LINE, purpose="support")
    for scope, target in [("default", ""), ("line", LINE), ("line", OTHER_LINE)]:
        put_profile(workspace, scope, target, {"end_silence_ms": 900})
    put_profile(workspace, "contact", CONTACT, {"speed": 1.1})
    draft = create_draft(workspace, scope="purpose", target="sales", settings={"end_silence_ms": 400})
    mark_tested(draft.pk, draft.revision)
    draft.refresh_from_db()

    preview = preview_apply(draft)

    assert preview.differences == [Difference("end_silence_ms", None, 400)]
    assert [shadow.target for shadow in preview.shadows] == [LINE]
    assert preview.tested
    assert preview_apply(change_draft(draft, {"end_silence_ms": 400})).tested
    aim_draft(draft, "default", "")
    assert not preview_apply(draft).tested


def test_a_draft_edited_after_its_preview_is_not_applied(workspace):
    draft = create_draft(workspace, settings={"speed": 1.1})
    change_draft(Draft.objects.get(), {"speed": 1.5})

    with pytest.raises(Conflict, match="draft was edited"):
        apply_draft(draft, None)


@pytest.mark.django_db(transaction=True)
def test_two_simultaneous_applies_lose_nothing(workspace):
    drafts = [create_draft(workspace, settings=settings) for settings in ({"speed": 1.1}, {"end_silence_ms": 400})]

    outcomes = at_once(*(lambda draft=draft: apply_draft(draft, None) for draft in drafts))

    [refused] = [draft for draft, outcome in zip(drafts, outcomes, strict=True) if isinstance(outcome, Conflict)]
    apply_draft(refused, None, profile_revision=preview_apply(refused).profile.revision)
    assert Profile.objects.get().settings == {"speed": 1.1, "end_silence_ms": 400}
    assert Change.objects.filter(is_live=True).count() == 2


@pytest.mark.django_db(transaction=True)
def test_two_simultaneous_edits_of_a_draft_are_both_kept(workspace):
    create_draft(workspace)
    first, second = Draft.objects.get(), Draft.objects.get()

    at_once(lambda: change_draft(first, {"speed": 1.1}), lambda: change_draft(second, {"greeting": ""}))

    assert Draft.objects.values_list("settings", "revision").get() == ({"speed": 1.1, "greeting": ""}, 3)


def test_undo_puts_back_its_own_controls_and_keeps_later_changes(workspace):
    put_profile(workspace, "default", "", {"interrupt_min_words": 0})
    draft = create_draft(workspace, settings={"interrupt_min_words": 2, "early_start": False})
    change = apply_draft(draft, None)
    apply_draft(create_draft(workspace, settings={"speed": 1.1}), None)

    undo(change, None)

    assert Profile.objects.get().settings == {"interrupt_min_words": 0, "speed": 1.1}
    assert not Draft.objects.get(pk=draft.pk).is_applied
    with pytest.raises(Conflict, match="already been undone"):
        undo(change, None)


def test_undo_is_refused_when_its_control_has_changed_again(workspace):
    draft = create_draft(workspace, settings={"speed": 1.1})
    change_draft(draft, {"speed": 1.2})
    later, earlier = draft.changes.all()

    with pytest.raises(Conflict, match="speed changed again"):
        undo(earlier, None)
    undo(later, None)
    undo(earlier, None)
    assert Draft.objects.get().settings == {}


def test_a_deleted_contact_leaves_no_trace_of_their_number(workspace):
    apply_draft(create_draft(workspace, scope="contact", target=CONTACT, settings={"speed": 0.8}), None)

    Contact.objects.all().delete()

    assert [model.objects.count() for model in (Profile, Draft, Change)] == [0, 0, 0]


def test_the_admins_history_says_who_deleted_a_contact_but_not_which(workspace, admin_client):
    admin_client.post("/admin/profiles/contact/add/", {"number": CONTACT, "name": "Asha"})

    admin_client.post(f"/admin/profiles/contact/{Contact.objects.get().pk}/delete/", {"post": "yes"})

    assert [entry.object_repr for entry in LogEntry.objects.all()] == ["A deleted contact"] * 2


def test_a_draft_is_found_by_its_name_or_id_unless_that_is_ambiguous(workspace):
    draft = create_draft(workspace, name="Slower")
    assert find_draft(workspace, "Slower") == find_draft(workspace, str(draft.pk)) == draft

    create_draft(workspace, name=str(draft.pk))
    for unclear, count in [(str(draft.pk), 2), ("Faster", 0), ("9" * 30, 0)]:
        with pytest.raises(ValidationError, match=f"{count} drafts match"):
            find_draft(workspace, unclear)
