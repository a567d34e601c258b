"""What was measured, whether it meets the targets, and the table that says so."""

import math
from dataclasses import dataclass, field
from statistics import median

from tests.support.scale.counting import SPARE_QUERIES

PAGE_TARGET_MS = 200
HOME_TARGET_MS = 500


@dataclass(frozen=True)
class Timing:
    times_ms: list[float]
    # None for a command, which runs in a process of its own.
    queries: int | None = None
    query_ms: float | None = None

    @property
    def p95_ms(self) -> float:
        """By nearest rank, so of fewer than 20 runs it is the slowest."""
        return sorted(self.times_ms)[math.ceil(0.95 * len(self.times_ms)) - 1]

    def __str__(self) -> str:
        queries = "" if self.queries is None else self.queries
        return f"{median(self.times_ms):8,.0f} {self.p95_ms:8,.0f} {queries:>7}"


@dataclass
class Result:
    name: str
    # None for commands, tasks and bulk writes, which are reported and not judged.
    target_ms: float | None
    by_size: dict[int, Timing] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)

    @property
    def largest(self) -> Timing:
        return self.by_size[max(self.by_size)]

    def misses(self) -> list[str]:
        misses = list(self.errors)
        if self.target_ms and self.by_size:
            if self.largest.p95_ms >= self.target_ms:
                misses.append(f"p95 is {self.largest.p95_ms:,.0f} ms, over {self.target_ms} ms")
            if self.largest.queries > (at_first := self.by_size[min(self.by_size)].queries) + SPARE_QUERIES:
                misses.append(f"queries grew from {at_first} to {self.largest.queries}")
        return misses


class Results:
    def __init__(self) -> None:
        self._by_name: dict[str, Result] = {}
        # Each name with its reason, or None if it has none.
        self.not_timed: dict[str, str | None] = {}

    def named(self, name: str, target_ms: float | None = None) -> Result:
        return self._by_name.setdefault(name, Result(name, target_ms))

    def misses(self) -> list[str]:
        forgotten = [f"{name}: neither timed nor excused" for name, why in self.not_timed.items() if why is None]
        return [f"{result.name}: {miss}" for result in self._by_name.values() for miss in result.misses()] + forgotten

    def show(self) -> None:
        timed = [result for result in self._by_name.values() if result.by_size]
        _table("Pages and routes", [result for result in timed if result.target_ms])
        _table("Commands, periodic tasks and bulk writes", [result for result in timed if not result.target_ms])
        for reason in dict.fromkeys(filter(None, self.not_timed.values())):
            print(f"\nNot timed: {reason}")
            print(*(f"  {name}" for name, why in self.not_timed.items() if why == reason), sep="\n")
        print("\nMissed:" if self.misses() else "\nEvery target is met.", *self.misses(), sep="\n  ")


def _table(title: str, results: list[Result]) -> None:
    if not results:
        return
    sizes = sorted({size for result in results for size in result.by_size})
    print(f"\n{title}, worst first, in ms. SQL is the part of the last median spent in queries.")
    print(*(f"{size:>19,} calls" for size in sizes), sep=" |")
    print(*[f"{'median':>8} {'p95':>8} {'queries':>7}"] * len(sizes), f"{'SQL':>6}", sep=" |")
    for result in sorted(results, key=lambda result: -result.largest.p95_ms / (result.target_ms or 1)):
        in_queries = "" if result.largest.query_ms is None else f"{result.largest.query_ms:,.0f}"
        cells = (f"{result.by_size.get(size, '')!s:25}" for size in sizes)
        print(*cells, f"{in_queries:>6}  {result.name}", sep=" |")
