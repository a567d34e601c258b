from collections.abc import Sized
from typing import Any

from django.contrib import messages
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest

from calls.models import Call
from calls.search.models import Passage
from calls.search.words import phrases_asked
from voicelab.storage.word_index import holds_phrases

# Counting every call that holds a common word would mean reading them all.
MOST_FOUND = 500
FEW_ROWS = 5000
SEARCH_HELP = 'Words that were said, or "a phrase".'


def saying(among: QuerySet[Any], query: str) -> list[Any]:
    """The keys of those calls, or turns, in which this was said. They are the last to be stored, newest first."""
    if not (phrases := phrases_asked(query)):
        return []
    owner = "call" if among.model is Call else "turn"
    keys = among.order_by().values("pk")
    # A common word has far more matches than a narrow filter has rows.
    are_few = not keys[FEW_ROWS:].exists()
    is_among = Q(**{f"{owner}__in": keys}) if are_few else Exists(keys.filter(pk=OuterRef(owner)))
    passages = Passage.objects.filter(holds_phrases(Passage._meta.db_table, phrases, leads=not are_few), is_among)
    return list(
        passages.filter(**{f"{owner}__isnull": False}).order_by("-pk").values_list(owner, flat=True)[:MOST_FOUND]
    )


def is_cut_short(keys: Sized) -> bool:
    return len(keys) >= MOST_FOUND


def say_if_cut_short(request: HttpRequest, *found: Sized) -> None:
    if request.method == "GET" and any(map(is_cut_short, found)):
        messages.info(request, "Only the latest matches are listed. Add a word or a filter to find older ones.")
