"""Joins what a hosted platform says afterwards of a test call, its stages and its tools, to the Lab's own record."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from django.db.models import Max
from django.utils import timezone

from calls.hosted.accounts import api_of, hosted_agent_of
from calls.hosted.platforms.base import HostedApi, is_id
from calls.hosted.platforms.faults import NotOnPlatform, PlatformFault
from calls.models import Call
from calls.record.events import Ended, Event, KnownAs, Notice, PlatformReported, ReplyTimed, ToolCalled
from calls.record.records import append_events, events_of
from reviews.analysis.clocks import Correction
from reviews.analysis.reconcile import MATCH_S
from reviews.ingest.importers import UnreadableExport, read_call
from reviews.ingest.importers.export import EmptyExport
from reviews.lifecycle.writing import timeline_of
from reviews.models import Hearing

# The review waits this long after the call's end, so that Tune can choose by the stages.
REPORTED_WITHIN = timedelta(seconds=20)
ASK_EVERY_S = 2
# Both clocks start as the call is answered.
CLOCKS_APART_S = 5


def join_hosted_stages(call: Call) -> None:
    """Asks once: whatever it adds comes after the call's ending."""
    agent = hosted_agent_of(call)
    if agent is None or (hearing := Hearing.objects.filter(call=call).first()) is None:
        return
    events, starts_s = events_of(call), [reply.voice.start_s for reply in timeline_of(hearing).replies]
    call_id = next((event.call_id for event in events if isinstance(event, KnownAs)), None)
    if not (call_id and is_id(call_id) and starts_s and isinstance(events[-1], Ended)):
        return
    try:
        with api_of(agent) as api:
            told = _account(api, call_id, (call.ended_at or call.created_at) + REPORTED_WITHIN)
        why = f"The platform had timed none of these replies {REPORTED_WITHIN.seconds} s after the call."
    except (PlatformFault, UnreadableExport) as fault:
        told, why = [], str(fault)
    added = _on_the_recording(told, starts_s)
    if not _has_timings(added):
        added.append(Notice(at_s=0, text=f"The stages are not known. {why}"))
    append_events(call, added, first_seq=call.events.aggregate(last=Max("seq"))["last"] + 1)


def _account(api: HostedApi, call_id: str, until: datetime) -> Sequence[Event]:
    while True:
        told: Sequence[Event] = ()
        with suppress(NotOnPlatform, EmptyExport):
            if api.is_finished(document := api.call(call_id)):
                told = read_call(api.platform.key, document).events
        if _has_timings(told) or timezone.now() >= until:
            return told
        time.sleep(ASK_EVERY_S)


def _has_timings(events: Sequence[Event]) -> bool:
    return any(isinstance(e, ReplyTimed) or (isinstance(e, PlatformReported) and e.median_stages_ms) for e in events)


def _on_the_recording(told: Sequence[Event], starts_s: Sequence[float]) -> list[Event]:
    """By the least shift that puts the most of its replies on the recording's. Its transcript is too roughly timed."""
    timed = [event for event in told if isinstance(event, ReplyTimed)]

    def placed(shift_s: float) -> dict[float, ReplyTimed]:
        return {at_s: event for at_s in starts_s for event in timed if abs(event.at_s + shift_s - at_s) <= MATCH_S}

    shifts_s = sorted((at_s - event.at_s for at_s in starts_s for event in timed), key=abs)
    shift_s = max((s for s in shifts_s if abs(s) <= CLOCKS_APART_S), key=lambda s: len(placed(s)), default=0.0)
    return [
        *(event.model_copy(update={"at_s": at_s}) for at_s, event in placed(shift_s).items()),
        *(Correction(jump_s=shift_s).move(event) for event in told if isinstance(event, ToolCalled)),
        # The Lab heard for itself whether anybody answered.
        *(event.model_copy(update={"unanswered": ""}) for event in told if isinstance(event, PlatformReported)),
    ]
