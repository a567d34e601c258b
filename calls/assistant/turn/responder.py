"""What a turn is asked, and who answers it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from calls.assistant.services import ModelServices
from calls.assistant.stages import Lane, TurnScope
from calls.assistant.turn import prompt
from calls.assistant.turn.lookup import Lookup
from calls.assistant.turn.records import SpeakerStanding
from calls.assistant.turn.tools import Toolbox
from calls.record.snapshot import Snapshot
from rerank.retrieval.retriever import Retrieval
from voicelab.inference.chunks import Message


@dataclass(frozen=True)
class Ask:
    text: str
    history: Sequence[Message]
    lane: Lane
    language: str | None = None
    # Data URLs by the photo's hash.
    photos: dict[str, str] = field(default_factory=dict)
    speaker: SpeakerStanding | None = None


@dataclass(frozen=True)
class Responder:
    """Who answers, with what, and for whom."""

    services: ModelServices
    snapshot: Snapshot
    scope: TurnScope
    toolbox: Toolbox

    @property
    def model(self) -> str:
        return self.snapshot.models.get("chat") or self.services.chat.endpoint.model

    def look_up(self, query: str, lane: Lane) -> Lookup:
        return Lookup(self.services.retriever, self.snapshot, lane, query, self.scope.contact_id)

    def messages(self, ask: Ask, found: Retrieval | None) -> list[Message]:
        snapshot, photos = self.snapshot, list(ask.photos.values())
        language = None if ask.language == snapshot.language else ask.language
        question = prompt.question(ask.text, found, language, photos, as_in_examples=bool(snapshot.example_turns))
        return [*prompt.opening(snapshot, ask.history), question]

    def request(self, messages: Sequence[Message], *, with_tools: bool) -> dict[str, Any]:
        body: dict[str, Any] = {"model": self.model, "messages": messages}
        if (temperature := self.snapshot.value("temperature")) is not None:
            body["temperature"] = temperature
        if with_tools:
            body["tools"] = [{"type": "function", "function": tool} for tool in self.toolbox.declarations]
        return body
