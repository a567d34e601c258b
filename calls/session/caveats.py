"""What an operator should know before a test call is dialled."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from calls.record.snapshot import Snapshot
from calls.vendors.spending import Estimate, likely_cost


@dataclass(frozen=True)
class Caveats:
    cost: Estimate | None
    # Controls that are set but that the engine lacks, each with the reason.
    unsupported: Mapping[str, str]

    answerer: str = "engine"

    @classmethod
    def of(cls, workspace_id: int, snapshot: Snapshot, source: str) -> "Caveats":
        return cls(
            likely_cost(workspace_id, snapshot, source),
            snapshot.unsupported,
            "agent" if snapshot.agent_url else "engine",
        )

    @property
    def sentences(self) -> list[str]:
        lacking = [
            f"{key} is unsupported on this {self.answerer}. {reason}" for key, reason in self.unsupported.items()
        ]
        return [*lacking, str(self.cost)] if self.cost else lacking


# May raise, to call the call off.
BeforeDialling = Callable[[Caveats], None]


class NotYetAccepted(Exception):
    def __init__(self, caveats: Caveats) -> None:
        super().__init__(" ".join(caveats.sentences))


def ask_first(form: Mapping[str, object]) -> BeforeDialling:
    """For pages: a call with caveats is called off until the form comes back with `accept`.

    A form that can be changed before it is sent back also carries the `notice` that it showed, and accepts only that.
    """

    def before_dialling(caveats: Caveats) -> None:
        question = NotYetAccepted(caveats)
        if caveats.sentences and not ("accept" in form and form.get("notice") in (None, str(question))):
            raise question

    return before_dialling
