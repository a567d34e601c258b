"""The cascade engine: speech detection, transcription, retrieval, chat and speech, each model reached over HTTP."""

from calls.engines.cascade.engine import CascadeEngine
from calls.models import Call
from calls.snapshot import Snapshot
from calls.turns.assistant import Assistant


def build(call: Call, snapshot: Snapshot) -> CascadeEngine:
    return CascadeEngine(
        Assistant(call.workspace_id, snapshot, conversation_id=call.pk, contact_id=call.contact_id), snapshot
    )
