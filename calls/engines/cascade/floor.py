"""The reply that the caller is hearing, and what they did while it played."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from calls.engines.cascade.attempt import Attempt
from calls.engines.cascade.reply import SpokenReply
from calls.engines.overlaps import Overlaps
from calls.engines.turn_taking import GOES_ON_WITHIN_S
from calls.record.events import AgentSaid, Event, ToolCalled


@dataclass
class Floor:
    attempt: Attempt
    started_s: float
    overlaps: Overlaps = field(default_factory=Overlaps)

    @property
    def reply(self) -> SpokenReply:
        return self.attempt.reply

    def is_premature(self, caller_spoke_s: float) -> bool:
        """Whether a caller who speaks then had not finished the turn that this answers."""
        return self.attempt.turn is not None and caller_spoke_s - self.started_s <= GOES_ON_WITHIN_S

    def give_way(self, now_s: float) -> None:
        self.overlaps.give_way(now_s, self.started_s)
        self.attempt.cancel()

    def account(self) -> Iterator[Event]:
        """The events of a reply that is over."""
        end_s, turn = round(self.reply.played_until_s, 3), self.attempt.turn
        yield from self.overlaps.account(end_s)
        yield AgentSaid(
            at_s=round(self.started_s, 3),
            end_s=end_s,
            text=self.reply.heard_text,
            cut_off=self.reply.stopped,
            tokens=(turn.output.output_tokens or None) if turn else None,
        )
        if turn:
            yield from (ToolCalled(at_s=round(self.started_s, 3), name=name) for name in turn.tools_used)
