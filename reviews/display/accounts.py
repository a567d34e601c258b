"""How a platform's own account of a call, and the tools that the agent used, are put to people."""

from collections.abc import Iterator
from statistics import median

from calls.record.events import PlatformReported, ToolCalled
from reviews.display.figures import seconds


def account_facts(account: PlatformReported) -> Iterator[tuple[str, str]]:
    facts = {"Ended": account.ended_reason, "Evaluation": account.evaluation, "Summary": account.summary}
    if waits_s := [wait_ms / 1000 for wait_ms in account.waits_ms]:
        facts["Waits"] = (
            f"{len(waits_s)} listed, median {seconds(median(waits_s))}, longest {seconds(max(waits_s))}. "
            "The export does not show which reply each belongs to."
        )
    if stages := [f"{stage.replace('_', ' ')} {ms:.0f} ms" for stage, ms in account.median_stages_ms.items()]:
        facts["Stages"] = f"{', '.join(stages)}, at the median of the whole call"
    yield from ((name, value) for name, value in facts.items() if value)


def tool_outcome(tool: ToolCalled) -> str:
    """Empty where nothing is known of it."""
    outcome = "failed" if tool.failed else "" if tool.result is None else "returned"
    return outcome if tool.end_s is None else f"{outcome or 'returned'} after {tool.end_s - tool.at_s:.1f} s"
