from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from calls.models import Call
from calls.search.models import Passage
from calls.search.words import phrases_asked
from voicelab.storage.word_index import holds_phrases

# Counting every call that holds a common word would mean reading them all.
MOST_FOUND = 500
SEARCH_HELP = 'Words that were said, or "a phrase".'


def saying(among: QuerySet[Any], query: str, most: int = MOST_FOUND) -> list[Any]:
    """The keys of those calls, or turns, in which this was said. They are the last to be stored, newest first."""
    if not (phrases := phrases_asked(query)):
        return []
    owner = "call" if among.model is Call else "turn"
    passages = Passage.objects.filter(
        holds_phrases(Passage._meta.db_table, phrases), Exists(among.filter(pk=OuterRef(owner)).order_by())
    )
    return list(passages.order_by("-pk").values_list(owner, flat=True)[:most])
