"""How often calls passed, and how far that can be trusted."""

import math
from collections.abc import Iterable
from statistics import NormalDist
from typing import Self

from voicelab.frozen import Frozen

Z = NormalDist().inv_cdf(0.975)


class PassRate(Frozen):
    # The caller or scenario; empty for the whole run.
    name: str = ""
    passed: int
    calls: int
    percent: float
    # Wilson's 95% interval.
    low_percent: float
    high_percent: float

    @classmethod
    def of(cls, passes: list[bool], name: str = "") -> Self:
        calls, share = len(passes), sum(passes) / len(passes)
        middle = (share + Z**2 / (2 * calls)) / (1 + Z**2 / calls)
        margin = Z * math.sqrt(share * (1 - share) / calls + Z**2 / (4 * calls**2)) / (1 + Z**2 / calls)
        percent, low, high = (abs(round(100 * value, 1)) for value in (share, middle - margin, middle + margin))
        return cls(name=name, passed=sum(passes), calls=calls, percent=percent, low_percent=low, high_percent=high)

    @property
    def in_words(self) -> str:
        interval = f"95% interval {self.low_percent:.0f} to {self.high_percent:.0f}%"
        return f"{self.passed} of {self.calls} passed ({self.percent:.0f}%; {interval})"


def pass_rates(outcomes: Iterable[tuple[str, bool]]) -> tuple[PassRate, ...]:
    """By name, the lowest first."""
    by_name: dict[str, list[bool]] = {}
    for name, passed in outcomes:
        by_name.setdefault(name, []).append(passed)
    return tuple(sorted((PassRate.of(passes, name) for name, passes in by_name.items()), key=lambda rate: rate.percent))
