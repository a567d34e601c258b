"""The last step of an upgrade or a restore: what was said before there was a search is indexed."""

import json
from collections.abc import Iterator

from calls.assistant.models import TurnRecord
from calls.search.models import Passage
from calls.search.words import as_indexed
from reviews.models import Review, ReviewDetail
from voicelab.storage.tables import pending_migrations

AT_ONCE = 200


def index_missing_words(**_: object) -> None:
    if pending_migrations():
        return
    reviews = Review.objects.current().filter(call__passage=None).order_by("pk")
    for batch in _batches(list(reviews.values_list("pk", flat=True))):
        reports = ReviewDetail.objects.filter(pk__in=batch).order_by("pk")
        Passage.objects.bulk_create(
            Passage(workspace_id=workspace_id, call_id=call_id, words=as_indexed(*_said_in(report)))
            for workspace_id, call_id, report in reports.values_list("workspace", "review__call", "report")
        )
    for batch in _batches(list(TurnRecord.objects.filter(passage=None).order_by("pk").values_list("pk", flat=True))):
        turns = TurnRecord.objects.filter(pk__in=batch).order_by("pk")
        Passage.objects.bulk_create(
            Passage(workspace_id=workspace_id, turn_id=pk, words=as_indexed(text, reply))
            for workspace_id, pk, text, reply in turns.values_list("workspace", "pk", "text", "reply")
        )


def _batches(keys: list[int]) -> Iterator[list[int]]:
    return (keys[at : at + AT_ONCE] for at in range(0, len(keys), AT_ONCE))


def _said_in(report: str) -> list[str]:
    return [line["text"] for line in json.loads(report).get("transcript", ())]
