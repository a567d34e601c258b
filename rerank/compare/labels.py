"""Which passages a query's labels call right."""

from collections.abc import Iterable, Sequence

from rerank.compare.outcome import TOP


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


class Labeller:
    """A label that is a fact's title means the facts with that title. Any other means the facts that contain it."""

    def __init__(self, facts: Iterable[tuple[int, str, str]], labels: Iterable[str]) -> None:
        """`facts` are (id, title, text)."""
        wanted = {_plain(label) for label in labels}
        titled: dict[str, set[int]] = {label: set() for label in wanted}
        containing: dict[str, set[int]] = {label: set() for label in wanted}
        for fact_id, title, text in facts if wanted else ():
            titled.get(_plain(title), set()).add(fact_id)
            passage = _plain(f"{title} {text}")
            for label in wanted:
                if not titled[label] and label in passage:
                    containing[label].add(fact_id)
        self._right = {label: titled[label] or containing[label] for label in wanted}

    def matches_nothing(self, label: str) -> bool:
        return not self._right[_plain(label)]

    def marks(self, labels: Sequence[str], ranked_fact_ids: Sequence[int | None]) -> tuple[float | None, float | None]:
        """The reciprocal rank of the first right fact, and the share of the labels that the top of the list meets."""
        right = [ids for label in {_plain(label) for label in labels} if (ids := self._right[label])]
        if not right:
            return None, None
        ranks = (rank for rank, fact_id in enumerate(ranked_fact_ids, 1) if any(fact_id in ids for ids in right))
        first = next(ranks, None)
        met = sum(not ids.isdisjoint(ranked_fact_ids[:TOP]) for ids in right)
        return (1 / first if first else 0.0), met / len(right)
