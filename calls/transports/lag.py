"""Notices when a transport's frames fall behind real time, which would make the agent look slow."""

from math import inf

from calls.record.events import ClockLagged

# The Lab's own frames are due at known moments. Those that cross a network wobble.
NOTABLE_LOCAL_LAG_S = 0.1
NOTABLE_REMOTE_LAG_S = 0.3


class LagWatch:
    def __init__(self, notable_s: float) -> None:
        self._notable_s = notable_s
        self._usual_lag_s = inf

    def fell_behind(self, at_s: float, elapsed_s: float) -> list[ClockLagged]:
        """The frame that ends at `at_s` came after `elapsed_s` of real time. Each further slip is reported once."""
        lag_s = elapsed_s - at_s
        slip_s = lag_s - self._usual_lag_s
        if slip_s <= self._notable_s:
            self._usual_lag_s = min(self._usual_lag_s, lag_s)
            return []
        self._usual_lag_s = lag_s
        return [ClockLagged(at_s=round(at_s, 3), lag_ms=round(slip_s * 1000))]
