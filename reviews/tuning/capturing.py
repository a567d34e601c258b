"""A bad call becomes a test: its caller's own audio, with each cut-in kept in its place against the agent."""

import io
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils.text import slugify

from calls.models import Call, Scenario
from calls.record.records import events_of
from calls.scenarios.script import Action
from calls.scenarios.shipped import install_shipped
from reviews.analysis.reconcile import ReconciledCall
from reviews.lifecycle.hearings import local_recording
from reviews.lifecycle.writing import timeline_of
from reviews.listening import UnreadableAudio
from reviews.models import Hearing
from reviews.timeline import OverlapKind, Speech

MOST_STEPS = 200
LONGEST_STEP_S = 120
MARGIN_S = 0.02


@dataclass(frozen=True)
class CapturedStep:
    action: Action
    speech: Speech
    after_ms: int = 0


def steps_of(call: ReconciledCall) -> Iterator[CapturedStep]:
    timeline = call.timeline
    overlaps = {overlap.caller: overlap for overlap in timeline.overlaps if overlap.kind is not OverlapKind.NOISE}
    resumed_s = {cut_in.caller_resumed_s for cut_in in call.cut_ins if cut_in.in_pause}
    voice_starts_s = [voice.start_s for voice in timeline.voice]
    previous: Speech | None = None
    for speech in sorted({*timeline.caller, *overlaps}, key=lambda speech: speech.start_s):
        unanswered = previous and bisect_right(voice_starts_s, previous.start_s) == bisect_right(
            voice_starts_s, speech.start_s
        )
        overlap = overlaps.get(speech)
        if previous and (speech.start_s in resumed_s or (unanswered and not overlap)):
            # Their own pause, which they would have made whatever the agent did.
            yield CapturedStep(Action.GO_ON, speech, round(1000 * (speech.start_s - previous.end_s)))
        elif overlap:
            action = Action.CUT_IN if overlap.kind is OverlapKind.INTERRUPTION else Action.BACKCHANNEL
            yield CapturedStep(action, speech, round(1000 * (speech.start_s - overlap.voice.start_s)))
        else:
            yield CapturedStep(Action.SAY, speech)
        previous = None if overlap and overlap.kind is OverlapKind.BACKCHANNEL else speech


def scenario_from(call: Call, name: str = "") -> Scenario:
    # Deferred: they load the audio libraries.
    import soundfile

    from reviews.listening.pipeline import read_tracks

    hearing = Hearing.objects.filter(call=call).first()
    events = events_of(call)
    timeline = timeline_of(hearing, events) if hearing else None
    steps: list[CapturedStep] = []
    if timeline and not timeline.is_one_track:
        steps += steps_of(ReconciledCall(timeline, call.read_snapshot(), events))
    if not steps:
        raise ValidationError("This call has no reviewed recording with the caller on a track of their own.")
    if len(steps) > MOST_STEPS or any(step.speech.end_s - step.speech.start_s >= LONGEST_STEP_S - 1 for step in steps):
        raise ValidationError(f"A scenario holds at most {MOST_STEPS} turns, each under {LONGEST_STEP_S} s.")
    try:
        with local_recording(call) as path:
            caller = read_tracks(path, "left")[0]
    except (OSError, UnreadableAudio) as error:
        raise ValidationError(f"The recording could not be read: {error}") from error
    with transaction.atomic():
        install_shipped(call.workspace)
        scenario = Scenario.objects.create(
            workspace=call.workspace,
            name=_free_name(call, name),
            description=f"The caller of “{str(call)[:200]}”, in their own voice.",
            contact_id=_speaker_id(call),
        )
        for position, step in enumerate(steps):
            first, last = (
                round(max(0, at_s) * caller.rate)
                for at_s in (step.speech.start_s - MARGIN_S, step.speech.end_s + MARGIN_S)
            )
            clip = io.BytesIO()
            soundfile.write(clip, caller.samples[first:last], caller.rate, format="FLAC")
            scenario.steps.create(
                workspace=call.workspace,
                position=position,
                action=step.action,
                text=(step.speech.text or "")[:500],
                after_ms=min(step.after_ms, 1000 * LONGEST_STEP_S),
                recording=ContentFile(clip.getvalue(), "step.flac"),
            )
    return scenario


def _speaker_id(call: Call) -> int | None:
    """A test call that played a captured scenario is in the voice of that scenario's contact."""
    played = call.snapshot.get("scenario") or {}
    return played.get("contact_id") or call.contact_id


def _free_name(call: Call, wanted: str) -> str:
    stem = slugify(wanted or f"like {call}")[:70] or "recorded"
    taken = set(Scenario.objects.filter(workspace=call.workspace, name__startswith=stem).values_list("name", flat=True))
    return next(name for number in count(1) if (name := stem if number == 1 else f"{stem}-{number}") not in taken)
