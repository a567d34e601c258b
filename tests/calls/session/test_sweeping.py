"""Calls that nobody is holding, and recordings that could not be stored."""

import errno
from datetime import timedelta

import pytest
import soundfile
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from calls.models import Call
from calls.record.events import Ended
from calls.record.recordings import folder_of, store_recording
from calls.record.records import LEASE, append_events, claim_call
from calls.session import sweeping
from calls.session.dialling import place_test_call
from calls.signals import call_finished
from tests.support.lockstep import tone
from voicelab.audio.pcm import to_pcm16


@pytest.fixture
def sweep(monkeypatch, django_capture_on_commit_callbacks):
    """Sweeps without waiting. `meanwhile` happens during the holders' last chance."""
    monkeypatch.setattr(sweeping, "LAST_CHANCE", timedelta(0))

    def sweep(meanwhile=lambda: None):
        with monkeypatch.context() as patch, django_capture_on_commit_callbacks(execute=True):
            patch.setattr(sweeping.time, "sleep", lambda _: meanwhile())
            sweeping.sweep()
        return [call.status for call in Call.objects.order_by("created_at")]

    return sweep


def set_lease(call, lease):
    Call.objects.filter(pk=call.pk).update(lease_until=timezone.now() + lease)


def abandoned_call(workspace):
    call = claim_call(place_test_call(workspace).pk)
    call.parts.create(workspace=workspace, seq=0, pcm=to_pcm16(tone(1).repeat(2)))
    set_lease(call, -LEASE)
    return call


def files_of(call):
    try:
        return [f"{folder_of(call)}/{name}" for name in default_storage.listdir(folder_of(call))[1]]
    except FileNotFoundError:
        return []


def test_a_lost_call_is_offered_again_and_a_dead_one_is_closed_without_redialling(workspace, sweep, monkeypatch):
    lost, dead = place_test_call(workspace), abandoned_call(workspace)
    claim_call(place_test_call(workspace).pk)
    set_lease(lost, -LEASE)
    offered, finished = [], []
    monkeypatch.setattr(sweeping, "offer", offered.append)

    def note(call_id, **_):
        finished.append(call_id)

    call_finished.connect(note)
    sweep()

    assert sweep() == ["queued", "interrupted", "running"]
    assert (offered, finished) == ([lost.pk], [dead.pk])
    dead.refresh_from_db()
    assert soundfile.read(dead.recording.open())[0].shape == (16_000, 2)


def test_a_holder_whose_lease_ran_out_during_an_outage_keeps_its_call(workspace, sweep):
    call = abandoned_call(workspace)

    assert sweep(meanwhile=lambda: set_lease(call, LEASE)) == ["running"]


def test_a_call_that_takes_long_to_store_is_not_taken_over_by_the_next_sweep(workspace, sweep, monkeypatch):
    abandoned_call(workspace)
    save, saved = default_storage.save, []

    def save_during_another_sweep(name, content):
        saved.append(name)
        if len(saved) == 1:
            sweeping.sweep()
        return save(name, content)

    monkeypatch.setattr(default_storage, "save", save_during_another_sweep)

    assert sweep() == ["interrupted"]
    assert saved == [Call.objects.get().recording.name]


@pytest.mark.parametrize(("by", "outcome"), [("caller", ("done", "")), ("fault", ("failed", "Why."))])
def test_a_call_that_ended_but_was_not_closed_gets_its_own_outcome(workspace, sweep, by, outcome):
    call = abandoned_call(workspace)
    append_events(call, [Ended(at_s=1, by=by, reason="Why.")])

    sweep()

    assert Call.objects.values_list("status", "failure").get() == outcome


def test_storage_that_fills_up_keeps_no_piece_and_costs_no_audio(workspace, sweep, monkeypatch):
    call, save = abandoned_call(workspace), default_storage.save

    def fill_up(name, content):
        save(name, ContentFile(content.read(10)))
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(default_storage, "save", fill_up)
        assert (sweep(), files_of(call)) == (["running"], [])

    assert sweep() == ["interrupted"]
    assert Call.objects.get().duration_s == 1


def test_a_file_left_by_a_dead_worker_goes_when_the_call_is_closed_or_deleted(
    workspace, sweep, django_capture_on_commit_callbacks
):
    closed, deleted = abandoned_call(workspace), abandoned_call(workspace)
    for call in (closed, deleted):
        assert [store_recording(call, ContentFile(b"stray", "call.wav"))] == files_of(call)

    with django_capture_on_commit_callbacks(execute=True):
        Call.objects.filter(pk=deleted.pk).delete()
    sweep()

    assert (files_of(closed), files_of(deleted)) == ([Call.objects.get().recording.name], [])
