"""Stores a `Conversation` as a reviewed call, without any audio."""

from calls.models import Call
from calls.record.records import append_events, finish_call, open_call
from reviews.lifecycle.writing import store_review
from reviews.listening import Heard
from reviews.models import Hearing
from tests.support.conversation import lab_snapshot


def heard_in(conversation):
    timeline = conversation.timeline()
    sounds = sorted({(s.start_s, s.end_s) for s in (*timeline.caller, *(o.caller for o in timeline.overlaps))})
    return Heard(
        duration_s=timeline.duration_s,
        caller_spans=sounds,
        voice_spans=[(speech.start_s, speech.end_s) for speech in timeline.voice],
        voice_cuts_s=[overlap.voice.end_s for overlap in timeline.overlaps if overlap.voice_stopped],
        faults=timeline.faults,
    )


def review_as(call, conversation):
    append_events(call, conversation.events)
    finish_call(call, duration_s=conversation.timeline().duration_s)
    heard = heard_in(conversation).model_dump(mode="json")
    Hearing.objects.create(call=call, workspace_id=call.workspace_id, heard=heard, peaks=[])
    store_review(call, conversation.review(call.read_snapshot()))
    return call


def written_call(workspace, conversation, snapshot=None, *, source=Call.Source.SCRIPTED, **fields):
    fields.setdefault("is_test", source == Call.Source.SCRIPTED)
    return review_as(open_call(workspace, snapshot or lab_snapshot(), source=source, **fields), conversation)
