from collections.abc import Iterable

from calls.assistant.models import TurnRecord
from calls.models import Call
from calls.search.models import Passage
from calls.search.words import as_indexed


def index_call(call: Call, texts: Iterable[str]) -> None:
    words = as_indexed(*texts)
    Passage.objects.update_or_create(call=call, defaults={"workspace_id": call.workspace_id, "words": words})


def on_turn_saved(instance: TurnRecord, created: bool, **_: object) -> None:
    """What happened is never edited."""
    if created:
        words = as_indexed(instance.text, instance.reply)
        Passage.objects.create(workspace_id=instance.workspace_id, turn=instance, words=words)
