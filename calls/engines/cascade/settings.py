from dataclasses import dataclass, fields
from typing import Any, Self

from calls.backchannels import spoken_words
from calls.engines.turn_taking import TurnRules
from calls.record.snapshot import Snapshot


@dataclass(frozen=True)
class CascadeSettings:
    """The controls that the engine itself honours; the assistant reads the chat model's, and `Languages` the agent."""

    greeting: str
    speed: float
    end_silence_ms: int
    unfinished_silence_ms: int
    interruptions_enabled: bool
    interrupt_min_ms: int
    interrupt_min_words: int
    interrupt_sensitivity: float
    noise_cancellation: bool
    early_start: bool
    clause_chunking: bool
    early_end_of_turn: bool

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        values: dict[str, Any] = {field.name: snapshot.settings[field.name].value for field in fields(cls)}
        return cls(**values)

    def may_stop_for(self, text: str) -> bool:
        """Whether these words may stop a reply although they were too brief to interrupt it."""
        return self.turn_rules.may_stop_at_once and len(spoken_words(text)) >= self.interrupt_min_words

    @property
    def turn_rules(self) -> TurnRules:
        return TurnRules(self.end_silence_ms, self.interrupt_min_ms, self.interruptions_enabled)
