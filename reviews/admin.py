from collections.abc import AsyncIterator, Callable, Iterator
from itertools import islice
from typing import Any

from asgiref.sync import sync_to_async
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html

from calls.models import Call
from reviews.display.figures import FIGURES, HEADLINE_COUNTS, NOT_MEASURED, counted, score_tone, seconds
from reviews.lifecycle.backlog import request_review
from reviews.models import FindingRow, Review
from reviews.report import Code, Verdict
from voicelab.files.spreadsheets import write_rows
from voicelab.profiles.controls import CONTROLS
from voicelab.web.admin.base import OwnPageAdmin
from voicelab.web.admin.lists import RowList

EXPORT_COLUMNS = {
    "call": "call_id",
    "label": "call__label",
    "called_at": "called_at",
    "source": "call__source",
    "is_test": "is_test",
    "purpose": "purpose",
    "line": "line__number",
    "rules_version": "rules_version",
    **{figure: figure for figure in FIGURES},
    "verdict": "verdict",
}
EXPORT_ROWS_A_CHUNK = 2000


class FindingFilter(admin.SimpleListFilter):
    title = "finding"
    parameter_name = "code"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(code.value, code.label) for code in Code]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Review]) -> QuerySet[Review]:
        if not (value := self.value()):
            return queryset
        return queryset.filter(pk__in=FindingRow.objects.filter(**{self.parameter_name: value}).values("review"))


class SettingFilter(FindingFilter):
    title = "setting to change"
    parameter_name = "setting"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        offered = ("end_silence_ms", "interrupt_min_ms", "interrupt_min_words", "interrupt_sensitivity", "instructions")
        return [(key, CONTROLS[key].label) for key in offered]


def _count_column(figure: str) -> Callable[[Review], str]:
    @admin.display(description=HEADLINE_COUNTS[figure], ordering=figure)
    def count(review: Review) -> str:
        return counted(getattr(review, figure))

    # The admin tells columns apart by name.
    count.__name__ = figure
    return count


class ReviewList(RowList):
    def url_for_result(self, result: Any) -> str:
        return str(result.get_absolute_url())


@admin.register(Review)
class ReviewAdmin(OwnPageAdmin):
    """A review is never edited or deleted by itself: it goes when its call does."""

    list_display = [
        "name",
        "checked",
        "scored",
        "raw_score",
        "median_wait",
        *map(_count_column, HEADLINE_COUNTS),
        "model_limited",
        "is_test",
        "called_at",
    ]
    list_filter = ["verdict", FindingFilter, SettingFilter, "is_test", "called_at"]
    list_select_related = ["call", "workspace"]
    search_fields = ["call__label"]
    show_facets = admin.ShowFacets.NEVER
    actions = ["export_csv", "review_again"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Review]:
        return super().get_queryset(request).filter(is_latest=True).defer("call__snapshot", "waits_s")

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> Any:
        return ReviewList

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        return {name: action for name, action in super().get_actions(request).items() if name != "delete_selected"}

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("reviews:upload")

    def delete_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return self.change_view(request, object_id)

    @admin.display(description="Call", ordering="call__label")
    def name(self, review: Review) -> str:
        return str(review.call)

    @admin.display(description="Verdict", ordering="verdict")
    def checked(self, review: Review) -> str:
        tone = Verdict(review.verdict).tone
        return format_html('<span class="lab-badge {}">{}</span>', tone, review.get_verdict_display())

    @admin.display(description="Score", ordering="score")
    def scored(self, review: Review) -> str:
        shown = NOT_MEASURED if review.score is None else review.score
        return format_html('<span class="lab-badge {}">{}</span>', score_tone(review.score), shown)

    @admin.display(description="Median wait", ordering="median_wait_s")
    def median_wait(self, review: Review) -> str:
        return seconds(review.median_wait_s)

    @admin.action(description="Export as CSV", permissions=["view"])
    def export_csv(self, request: HttpRequest, reviews: QuerySet[Review]) -> StreamingHttpResponse:
        rows = reviews.values_list(*EXPORT_COLUMNS.values()).iterator(chunk_size=EXPORT_ROWS_A_CHUNK)
        return StreamingHttpResponse(
            _in_chunks(write_rows(list(EXPORT_COLUMNS), rows)),
            content_type="text/csv; charset=utf-8",
            headers={"Content-Disposition": 'attachment; filename="reviews.csv"'},
        )

    @admin.action(description="Review again under today's rules", permissions=["change"])
    def review_again(self, request: HttpRequest, reviews: QuerySet[Review]) -> None:
        calls = list(Call.objects.filter(pk__in=reviews.values("call")).only("workspace"))
        for call in calls:
            request_review(call)
        self.message_user(request, f"Queued {len(calls):,} for review. Reviews under older rules are kept.")


async def _in_chunks(lines: Iterator[str]) -> AsyncIterator[str]:
    """Asynchronous, because under ASGI Django reads a synchronous iterator wholly into memory."""
    next_chunk = sync_to_async(lambda: "".join(islice(lines, EXPORT_ROWS_A_CHUNK)))
    while chunk := await next_chunk():
        yield chunk
