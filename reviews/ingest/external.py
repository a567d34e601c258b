"""Calls held by an agent hosted elsewhere. It may repeat any request, and nothing that it sends is dropped silently."""

from collections.abc import Sequence
from datetime import timedelta

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.db import IntegrityError, transaction

from calls.agents.finding import agent_named
from calls.agents.snapshots import agent_snapshot
from calls.models import Call
from calls.record.events import EVENT, MOMENT_FIELDS, Event
from calls.record.records import append_events, finish_call, open_call
from calls.record.snapshotting import take_snapshot
from reviews.ingest.importing import ImportOptions
from reviews.ingest.stored_audio import as_recording, audio_digest
from reviews.ingest.uploads import saved_uploads
from reviews.lifecycle.backlog import owe_review
from reviews.listening import UnreadableAudio
from reviews.models import Intake
from voicelab.audio.limits import MAX_DURATION_S
from voicelab.directory.finding import get_or_create_caller, line_for
from voicelab.profiles.editing import Conflict
from voicelab.runtime import leases
from voicelab.workspaces.models import Workspace

# An agent that sends nothing for this long is taken for dead, and its call is reviewed as it stands.
LEASE = timedelta(seconds=MAX_DURATION_S)


def open_external_call(
    workspace: Workspace,
    *,
    key: str = "",
    label: str = "",
    purpose: str = "",
    line: str = "",
    contact: str = "",
    agent: str = "",
    version: str = "",
    platform: str = "",
    user: User | None = None,
) -> tuple[Call, bool]:
    """Take the snapshot that the agent is to start from. Gives the call, and whether it is new."""
    import_key = f"external:{key}" if key else ""
    earlier = Call.objects.filter(workspace=workspace, import_key=import_key)
    if key and (call := earlier.first()):
        return call, False
    line_row = line_for(workspace, line, user) if line else None
    contact_row = get_or_create_caller(workspace, contact) if contact else None
    agent_row = agent_named(workspace, agent, platform) if agent else None
    if agent_row:
        # It asks for its settings itself, however the Lab would call it.
        agent_row.address, agent_row.platform = "", platform or agent_row.platform
        snapshot = agent_snapshot(agent_row, purpose=purpose, line=line_row, contact=contact_row)
    else:
        resolved = take_snapshot(workspace, purpose=purpose or None, line=line_row, contact=contact_row)
        # The Lab's own engine and models take no part in this call.
        unused = dict[str, object](engine="outside", models={}, example_turns=(), reranker=None, unsupported={})
        snapshot = resolved.model_copy(update={**unused, "platform": platform or None})
    snapshot = snapshot.model_copy(update={"agent_version": version or snapshot.agent_version})
    try:
        with transaction.atomic():
            call = open_call(
                workspace,
                snapshot,
                source=Call.Source.EXTERNAL,
                lease=LEASE,
                import_key=import_key,
                label=label or key,
                agent=agent_row,
            )
    except IntegrityError:
        return earlier.get(), False
    return call, True


@transaction.atomic
def post_events(call: Call, events: Sequence[Event], first_seq: int) -> None:
    _require_external(call)
    for seq, event in enumerate(events, first_seq):
        if any((getattr(event, name, None) or 0) > MAX_DURATION_S for name in MOMENT_FIELDS):
            raise ValidationError(f"Event {seq} is past {MAX_DURATION_S} s. Count seconds from the recording's start.")
    # Renewing the lease also locks the call, so it cannot finish between the check and the write.
    is_open = leases.lease(Call.objects.filter(pk=call.pk, status__in=Call.OPEN), LEASE)
    stored = dict(call.events.filter(seq__gte=first_seq, seq__lt=first_seq + len(events)).values_list("seq", "body"))
    for seq, event in enumerate(events, first_seq):
        if seq in stored and EVENT.validate_python(stored[seq]) != event:
            raise Conflict(f"Event {seq} is already stored, and differs. Give a new event the next number.")
        if seq not in stored and not is_open:
            raise Conflict("The call has ended. Post its events before its recording.")
    append_events(call, events, first_seq=first_seq)


def post_recording(call: Call, uploads: Sequence["UploadedFile[bytes]"], options: ImportOptions) -> None:
    """End the call with its recording: one two-channel file, or the caller's file and the agent's."""
    _require_external(call)
    try:
        with saved_uploads(uploads) as files:
            paths = [file.path for file in files]
            digest = audio_digest(paths).hex()
            with as_recording(paths, options.caller_channel) as recording:
                if call.is_open:
                    noted = {"timing_only": options.timing_only, "audio_digest": digest, **recording.origin}
                    Intake.objects.update_or_create(call=call, workspace_id=call.workspace_id, defaults=noted)
                    owe_review(call)
                if finish_call(call, recording=recording.file, duration_s=recording.duration_s):
                    return
    except UnreadableAudio as error:
        raise ValidationError(str(error)) from error
    call.refresh_from_db()
    if not (call.recording and Intake.objects.filter(call=call, audio_digest=digest).exists()):
        raise Conflict("The call has already ended, with another recording or none. Import this one as a new call.")


def finish_without_recording(call: Call, failure: str = "") -> None:
    _require_external(call)
    duration_s = max((body["at_s"] for body in call.events.values_list("body", flat=True)), default=0.0)
    finish_call(call, Call.Status.FAILED if failure else Call.Status.DONE, failure=failure, duration_s=duration_s)
    call.refresh_from_db()


def _require_external(call: Call) -> None:
    if call.source != Call.Source.EXTERNAL:
        raise Conflict("Only a call opened through /api/calls/open/ is written to from outside.")
