"""The settings that a chat is answered under."""

from contextlib import suppress

from django.core.exceptions import ValidationError

from calls.snapshot import Snapshot
from calls.snapshotting import take_snapshot
from calls.turns.stages import Lane
from rerank.picks import effective_picks
from voicelab.profiles.models import Contact, Draft, Workspace

# A speech-to-speech engine holds only calls, and its model and voice mean nothing to the model servers.
AS_CASCADE = {"engine": "cascade", "model": "", "voice": ""}


def chat_snapshot(
    workspace: Workspace, contact: Contact | None, draft: Draft | None = None, lane: Lane = Lane.VOICE
) -> Snapshot:
    """The settings that a call from this contact would get, with the lane's reranker."""
    snapshot = None
    # A vendor's engine cannot be resolved without its account, which a chat has no use for.
    with suppress(ValidationError):
        snapshot = take_snapshot(workspace, contact=contact, draft=draft)
    if snapshot is None or snapshot.engine != AS_CASCADE["engine"]:
        snapshot = take_snapshot(workspace, contact=contact, draft=draft, overrides=AS_CASCADE)
    if lane is Lane.WRITTEN:
        snapshot = snapshot.model_copy(update={"reranker": effective_picks(workspace.pk).written})
    return snapshot
