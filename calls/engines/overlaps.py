"""The caller's sounds during one reply, and whether the agent stopped for the last of them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from calls.engines.turn_taking import BRIDGED_GAP_S
from calls.record.events import TalkedOver


@dataclass
class Overlaps:
    starts_s: list[float] = field(default_factory=list)
    yielded_s: float | None = None

    def caller_spoke(self, at_s: float, quiet_since_s: float) -> None:
        if not self.starts_s or at_s - quiet_since_s > BRIDGED_GAP_S:
            self.starts_s.append(at_s)

    def give_way(self, now_s: float, reply_start_s: float) -> None:
        """With no sound noted, the caller was already speaking as the reply began."""
        self.starts_s, self.yielded_s = self.starts_s or [reply_start_s], now_s

    def account(self, reply_end_s: float) -> Iterator[TalkedOver]:
        for start_s in self.starts_s:
            yield TalkedOver(
                at_s=round(start_s, 3),
                stop_s=self.yielded_s if start_s == self.starts_s[-1] else None,
                talk_over_s=round(max(0, reply_end_s - start_s), 3),
            )
