"""Finished calls in the database."""

from django.core.files.base import ContentFile

from calls.models import Call
from calls.record.events import AgentSaid, CallerSaid, ReplyTimed
from calls.record.records import append_events, finish_call, open_call
from calls.record.snapshotting import take_snapshot
from reviews.lifecycle.backlog import owe_review, write_review
from reviews.models import PendingReview
from tests.reviews import sample_call


def sample_events():
    turns = zip(sample_call.CALLER_ENDS_S, sample_call.WAITS_S, sample_call.QUESTIONS, sample_call.ANSWERS, strict=True)
    for end_s, wait_s, question, answer in turns:
        stages_ms = {"end_silence": 2500, "first_token": 200, "speech": 1000 * wait_s - 2700}
        yield CallerSaid(at_s=end_s - 1.1, end_s=end_s, text=question)
        yield ReplyTimed(at_s=end_s + wait_s, caller_end_s=end_s, stages_ms=stages_ms)
        yield AgentSaid(at_s=end_s + wait_s, text=answer)


def finished_call(workspace, *, snapshot=None, audio=None, events=None, **fields):
    snapshot = snapshot or take_snapshot(workspace, overrides={"end_silence_ms": 2500})
    call = open_call(workspace, snapshot, source=Call.Source.SCRIPTED, is_test=True, **fields)
    append_events(call, sample_events() if events is None else events)
    finish_call(call, recording=ContentFile(audio or sample_call.wav(), "call.wav"), duration_s=20)
    return call


def reviewed_call(workspace, **options):
    call = finished_call(workspace, **options)
    owe_review(call)
    PendingReview.objects.filter(call=call).update(timing_only=True)
    write_review(call.pk)
    return call
