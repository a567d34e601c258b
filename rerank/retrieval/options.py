"""What someone may pick for a lane, with each choice's price."""

from dataclasses import dataclass

from rerank.compare.outcome import Lane
from rerank.compare.report import ComparisonReport
from voicelab.inference.listing import Listing


@dataclass(frozen=True)
class Option:
    value: str
    label: str
    # The model that an empty pick stands for.
    means: str = ""
    price: str = ""
    warning: str = ""

    def __str__(self) -> str:
        return self.label + (f" ({self.means})" if self.means else "") + (". " + self.warning if self.warning else "")


def options_for(
    lane: Lane, saved: str, when_empty: str, choices: Listing, report: ComparisonReport | None
) -> list[Option]:
    """The saved pick is always among them, so that saving the other lane never changes it."""
    prices = {result.model: result.line for result in report.lane(lane)} if report else {}

    def option(value: str, label: str) -> Option:
        model = value or when_empty
        is_gone = choices.names is not None and model not in choices.names
        return Option(
            value,
            label,
            means="" if value else model,
            price=prices.get(model, "Not measured"),
            warning="The server no longer lists it, so turns use embedding order." if is_gone else "",
        )

    names = dict.fromkeys(filter(None, [*(choices.names or ()), saved]))
    empty = option("", "The server's model" if lane == "written" else "Same as written")
    return [empty, *(option(name, name) for name in names)]
