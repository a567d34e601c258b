"""What a character of instructions costs in time to the first token, fitted to a workspace's own calls."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, linear_regression, median
from uuid import UUID

from django.core.cache import cache

from calls.models import Call, CallEvent
from voicelab.frozen import Frozen

RECENT_CALLS = 300
FEWEST_CALLS = 4
LEAST_SPREAD_CHARS = 2000
# The editor asks again at every keystroke.
REMEMBERED_S = 20


class PromptPrice(Frozen):
    """For one model, warm or cold. The figures are None where there is too little data."""

    model: str
    cold: bool
    calls: int
    shortest_chars: int
    longest_chars: int
    base_ms: float | None = None
    ms_per_1000_chars: float | None = None
    # The standard error of the figure above.
    error_ms: float | None = None

    @property
    def in_words(self) -> str:
        if self.ms_per_1000_chars is None:
            return "too little data"
        fitted = f"{self.ms_per_1000_chars:.1f} ± {self.error_ms:.1f} ms for each 1,000 characters"
        return fitted if self.is_clear else f"{fitted}, which is within the noise"

    @property
    def is_clear(self) -> bool:
        """Whether the cost stands out from the noise between calls."""
        return self.ms_per_1000_chars is not None and self.ms_per_1000_chars > 2 * (self.error_ms or 0)


def fit(model: str, cold: bool, calls: Sequence[tuple[int, float]]) -> PromptPrice:
    """`calls` holds each call's length of instructions and its median time to the first token."""
    lengths, times_ms = [chars for chars, _ in calls], [time_ms for _, time_ms in calls]
    price = PromptPrice(
        model=model, cold=cold, calls=len(calls), shortest_chars=min(lengths), longest_chars=max(lengths)
    )
    if len(calls) < FEWEST_CALLS or max(lengths) - min(lengths) < LEAST_SPREAD_CHARS:
        return price
    slope, base_ms = linear_regression(lengths, times_ms)
    scatter = sum((time_ms - base_ms - slope * chars) ** 2 for chars, time_ms in calls) / (len(calls) - 2)
    mean_chars = fmean(lengths)
    error = math.sqrt(scatter / sum((chars - mean_chars) ** 2 for chars in lengths))
    figures = {"base_ms": base_ms, "ms_per_1000_chars": 1000 * slope, "error_ms": 1000 * error}
    return price.model_copy(update={name: round(value, 1) for name, value in figures.items()})


def prompt_prices(workspace_id: int) -> list[PromptPrice]:
    recent = Call.objects.filter(workspace=workspace_id, status=Call.Status.DONE).exclude(engine="")[:RECENT_CALLS]
    about = {
        call_id: (model, chars)
        for call_id, model, chars in recent.values_list("pk", "snapshot__models__chat", "snapshot__instructions_chars")
        if model and chars
    }
    times_ms: dict[tuple[UUID, bool], list[float]] = defaultdict(list)
    for call_id, event in CallEvent.objects.filter(call__in=about, body__type="reply_timed").values_list(
        "call", "body"
    ):
        if event["model_first_token_ms"] is not None:
            times_ms[call_id, event["cold"]].append(event["model_first_token_ms"])
    groups: dict[tuple[str, bool], list[tuple[int, float]]] = defaultdict(list)
    for (call_id, cold), times in times_ms.items():
        model, chars = about[call_id]
        groups[str(model), cold].append((chars, median(times)))
    return [fit(model, cold, calls) for (model, cold), calls in sorted(groups.items())]


def remembered_prices(workspace_id: int) -> list[PromptPrice]:
    return cache.get_or_set(f"prompt-prices:{workspace_id}", lambda: prompt_prices(workspace_id), REMEMBERED_S) or []
