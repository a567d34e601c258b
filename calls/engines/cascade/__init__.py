"""The cascade engine: speech detection, transcription, retrieval, chat and speech, each model reached over HTTP."""

from calls.engines.cascade.engine import CascadeEngine
from calls.models import Call
from calls.snapshot import Snapshot
from calls.turns.assistant import Assistant
from rerank.servers import endpoints_for


def build(call: Call, snapshot: Snapshot) -> CascadeEngine:
    assistant = Assistant(call.workspace_id, snapshot, conversation_id=call.pk, contact_id=call.contact_id)
    servers = endpoints_for(call.workspace_id)
    is_all_built_in = all(
        s.is_built_in for s in (servers.transcription, servers.embedding, servers.rerank, servers.chat)
    )
    return CascadeEngine(assistant, snapshot, guesses_are_free=is_all_built_in)
