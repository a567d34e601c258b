"""The settings that a chat is answered under."""

from contextlib import suppress

from django.core.exceptions import ValidationError

from calls.assistant.stages import Lane
from calls.record.snapshot import Setting, Snapshot
from calls.record.snapshotting import take_snapshot
from rerank.retrieval.picks import effective_picks
from voicelab.directory.models import Contact
from voicelab.profiles.models import Draft
from voicelab.profiles.sources import BUILTIN
from voicelab.workspaces.models import Workspace

# A speech-to-speech engine holds only calls, and its model and voice mean nothing to the model servers.
AS_CASCADE = {"engine": "cascade", "model": "", "voice": ""}
# The control's own default suits a phone call. A reader takes a long answer, and thinking counts against the limit.
WRITTEN_REPLY_TOKENS = 2048


def chat_snapshot(
    workspace: Workspace, contact: Contact | None, draft: Draft | None = None, lane: Lane = Lane.VOICE
) -> Snapshot:
    """The settings that a call from this contact would get, with the lane's reranker and default reply length."""
    snapshot = None
    # A vendor's engine cannot be resolved without its account, which a chat has no use for.
    with suppress(ValidationError):
        snapshot = take_snapshot(workspace, contact=contact, draft=draft)
    if snapshot is None or snapshot.engine != AS_CASCADE["engine"]:
        snapshot = take_snapshot(workspace, contact=contact, draft=draft, overrides=AS_CASCADE)
    if lane is Lane.WRITTEN:
        settings = dict(snapshot.settings)
        if settings["max_reply_tokens"].source == BUILTIN:
            settings["max_reply_tokens"] = Setting(value=WRITTEN_REPLY_TOKENS, source=BUILTIN)
        snapshot = snapshot.model_copy(update={"reranker": effective_picks(workspace.pk).written, "settings": settings})
    return snapshot
