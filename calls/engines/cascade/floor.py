"""The reply that the caller is hearing, and what they did while it played."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from calls.engines.cascade.attempt import Attempt
from calls.engines.cascade.reply import SpokenReply
from calls.engines.turn_taking import BRIDGED_GAP_S
from calls.events import Event, TalkedOver, ToolCalled, Usage, VoiceSaid


@dataclass
class Floor:
    attempt: Attempt
    started_s: float
    overlap_starts_s: list[float] = field(default_factory=list)
    yielded_s: float | None = None

    @property
    def reply(self) -> SpokenReply:
        return self.attempt.reply

    def caller_spoke(self, at_s: float, quiet_since_s: float) -> None:
        if not self.overlap_starts_s or at_s - quiet_since_s > BRIDGED_GAP_S:
            self.overlap_starts_s.append(max(at_s, self.started_s))

    def give_way(self, now_s: float) -> None:
        self.overlap_starts_s = self.overlap_starts_s or [self.started_s]
        self.yielded_s = now_s
        self.attempt.cancel()

    def account(self) -> Iterator[Event]:
        """The events of a reply that is over."""
        end_s, turn = round(self.reply.played_until_s, 3), self.attempt.turn
        for start_s in self.overlap_starts_s:
            stopped_it = self.yielded_s is not None and start_s == self.overlap_starts_s[-1]
            yield TalkedOver(
                at_s=round(start_s, 3),
                stop_s=self.yielded_s if stopped_it else None,
                talk_over_s=round(max(0, end_s - start_s), 3),
            )
        yield VoiceSaid(
            at_s=round(self.started_s, 3),
            end_s=end_s,
            text=self.reply.heard_text,
            cut_off=self.yielded_s is not None,
            tokens=(turn.usage.output_tokens or None) if turn else None,
        )
        if turn:
            yield from (ToolCalled(at_s=round(self.started_s, 3), name=name) for name in turn.tools_used)
            yield Usage(
                at_s=end_s, input_text_tokens=turn.usage.input_tokens, output_text_tokens=turn.usage.output_tokens
            )
