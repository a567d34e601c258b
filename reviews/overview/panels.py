"""Lists of calls with their figures, for the home page and for a contact's and a draft's pages."""

from dataclasses import dataclass

from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string

from calls.models import Call
from reviews.display.figures import score_tone, seconds
from reviews.models import Review
from voicelab.directory.models import Contact
from voicelab.profiles.models import Draft

PANEL_CALLS = 20


@dataclass(frozen=True)
class CallRow:
    call: Call
    review: Review | None

    @property
    def tone(self) -> str:
        return score_tone(self.review.score if self.review else None)

    @property
    def median_wait(self) -> str:
        return seconds(self.review.median_wait_s) if self.review else ""


def latest_calls(calls: QuerySet[Call], count: int) -> list[CallRow]:
    latest = list(calls.defer("snapshot")[:count])
    reviews = {review.call_id: review for review in Review.objects.current().filter(call__in=latest)}
    return [CallRow(call, reviews.get(call.pk)) for call in latest]


def _panel(title: str, calls: QuerySet[Call]) -> str:
    rows = latest_calls(calls, PANEL_CALLS)
    return render_to_string("overview/calls_panel.html", {"heading": title, "rows": rows}) if rows else ""


def contact_timeline(request: HttpRequest, contact: Contact) -> str:
    return _panel("Timeline", contact.calls.all())


def draft_calls(request: HttpRequest, draft: Draft) -> str:
    return _panel("Test calls of this draft", draft.calls.all())
