"""The one list of calls, each with the figures of its latest review."""

from collections.abc import AsyncIterator, Iterator
from itertools import islice
from typing import Any

from asgiref.sync import sync_to_async
from django.contrib import admin
from django.db.models import F, OuterRef, Prefetch, QuerySet, Subquery
from django.db.models.expressions import OrderBy
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.formats import date_format
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.timezone import localtime

from calls.assistant.models import Conversation, TurnRecord
from calls.models import Call
from calls.search.finding import MOST_FOUND, SEARCH_HELP, saying
from reviews.analysis.figures import FIGURES
from reviews.display.figures import NOT_MEASURED, counted, score_tone, seconds
from reviews.lifecycle.backlog import request_review
from reviews.models import Review
from reviews.overview import call_filters as filters
from reviews.report import Verdict
from voicelab.files.spreadsheets import write_rows
from voicelab.profiles.controls import ENGINE_NAMES
from voicelab.web.admin.base import OwnPageAdmin
from voicelab.web.admin.lists import OwnPageList
from voicelab.workspaces.access import Right, current_workspace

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
    "agent": "agent__name",
    "agent_version": "call__agent_version",
}
EXPORT_ROWS_A_CHUNK = 2000
UNKNOWN = format_html('<span class="call-unknown lab-muted">{}</span>', "\N{EN DASH}")


def _figure(column: str) -> Subquery:
    return Subquery(Review.objects.current().filter(call=OuterRef("pk")).order_by().values(column))


def _review(call: Call) -> Review | None:
    return next(iter(vars(call)["latest_reviews"]), None)


def _badge(tone: str, text: object) -> str:
    return format_html('<span class="lab-badge {}">{}</span>', tone, text)


class CallList(OwnPageList):
    def get_ordering(self, request: HttpRequest, queryset: QuerySet[Any]) -> list[Any]:
        """What was not measured is neither best nor worst, and the two databases would put it at opposite ends."""
        return [
            OrderBy(key.expression, descending=key.descending, nulls_last=True) if isinstance(key, OrderBy) else key
            for key in super().get_ordering(request, queryset)
        ]

    def get_results(self, request: HttpRequest) -> None:
        reviews = Prefetch("reviews", Review.objects.current().defer("waits_s"), "latest_reviews")
        self.queryset = self.queryset.prefetch_related(reviews, "agent", "contact")
        super().get_results(request)


@admin.register(Call)
class CallAdmin(OwnPageAdmin):
    """A record is never edited: adding places a call, and opening one leads to the live call or its review."""

    when_empty = "Import a recording or place a test call, and it is listed here with its review."

    class Media:
        css = {"all": ["reviews/call_list.css"]}

    write_role = Right.PLACE_CALLS
    delete_role = Right.DELETE_RECORDS
    list_display = ["name", "answerer", "verdict", "score", "wait", "cut_ins", "length", "started"]
    list_filter = [
        *(filters.AgentFilter, filters.VerdictFilter, filters.ScoreFilter, filters.WaitFilter),
        *("is_test", "started_at", "status", "source", filters.TagFilter, filters.FindingFilter, filters.SettingFilter),
    ]
    list_select_related = ["workspace"]
    search_fields = ["label"]
    search_help_text = SEARCH_HELP
    show_facets = admin.ShowFacets.NEVER
    actions = ["export_csv", "review_again"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Call]:
        return super().get_queryset(request).defer("snapshot")

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> Any:
        return CallList

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("calls:place")

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Call], search_term: str) -> Any:
        if not search_term.strip():
            return queryset, False
        said = saying(queryset, search_term)
        # From the labels' own index, since reading them from the calls would read every snapshot too.
        labels = Call.objects.filter(label__icontains=search_term.strip()).order_by("-label").values("label")
        labelled = queryset.filter(label__in=list(labels.distinct().values_list("label", flat=True)[:MOST_FOUND]))
        if request.method == "GET":
            self._note_more(request, search_term, is_cut_short=len(said) == MOST_FOUND)
        keys = {*said, *labelled.order_by().values_list("pk", flat=True)[:MOST_FOUND]}
        return queryset.filter(pk__in=keys), False

    def _note_more(self, request: HttpRequest, words: str, *, is_cut_short: bool) -> None:
        if is_cut_short:
            self.message_user(
                request, f"Only the latest {MOST_FOUND} that say this are listed. Add a word or a filter."
            )
        turns = TurnRecord.objects.filter(workspace=current_workspace(request))
        if saying(turns.filter(conversation__kind=Conversation.Kind.CHAT), words, most=1):
            query = urlencode({"q": words, "conversation__kind__exact": Conversation.Kind.CHAT})
            link = f"{reverse('admin:turns_turnrecord_changelist')}?{query}"
            self.message_user(
                request, format_html('This was also said <a class="underline" href="{}">in chats</a>.', link)
            )

    @admin.display(description="Call", ordering="label")
    def name(self, call: Call) -> str:
        about = ("Test" * call.is_test, call.get_source_display(), call.contact)
        return format_html("<span>{}<small>{}</small></span>", call, " · ".join(str(part) for part in about if part))

    @admin.display(description="Agent", ordering="agent__name")
    def answerer(self, call: Call) -> str:
        if call.agent is None:
            return ENGINE_NAMES.get(call.engine, UNKNOWN)
        link = format_html('<a class="lab-link" href="{}">{}</a>', call.agent.get_absolute_url(), call.agent)
        return format_html("{}<small>{}</small>", link, call.agent_version)

    @admin.display(description="Verdict", ordering=_figure("verdict"))
    def verdict(self, call: Call) -> str:
        if call.status != Call.Status.DONE:
            return _badge("info" if call.is_open else "bad", call.get_status_display())
        review = _review(call)
        return (
            _badge(Verdict(review.verdict).tone, review.get_verdict_display())
            if review
            else _badge("info", "In review")
        )

    @admin.display(description="Score", ordering=_figure("score"))
    def score(self, call: Call) -> str:
        if (review := _review(call)) is None:
            return UNKNOWN
        return _badge(score_tone(review.score), NOT_MEASURED if review.score is None else review.score)

    @admin.display(description="Wait", ordering=_figure("median_wait_s"))
    def wait(self, call: Call) -> str:
        return seconds(review.median_wait_s) if (review := _review(call)) else UNKNOWN

    @admin.display(description="Cut-ins", ordering=_figure("cut_ins"))
    def cut_ins(self, call: Call) -> str:
        return counted(review.cut_ins) if (review := _review(call)) else UNKNOWN

    @admin.display(description="Length", ordering=F("duration_s"))
    def length(self, call: Call) -> str:
        return UNKNOWN if call.duration_s is None else "{}:{:02}".format(*divmod(round(call.duration_s), 60))

    @admin.display(description="Started", ordering="started_at")
    def started(self, call: Call) -> str:
        at = localtime(call.started_at)
        return date_format(at, "j M, H:i" if at.year == localtime().year else "j M Y")

    @admin.action(description="Export as CSV", permissions=["view"])
    def export_csv(self, request: HttpRequest, calls: QuerySet[Call]) -> StreamingHttpResponse:
        reviews = Review.objects.current().filter(call__in=calls.values("pk"))
        rows = reviews.values_list(*EXPORT_COLUMNS.values()).iterator(chunk_size=EXPORT_ROWS_A_CHUNK)
        return StreamingHttpResponse(
            _in_chunks(write_rows(list(EXPORT_COLUMNS), rows)),
            content_type="text/csv; charset=utf-8",
            headers={"Content-Disposition": 'attachment; filename="reviews.csv"'},
        )

    @admin.action(description="Review again under today's rules", permissions=["change"])
    def review_again(self, request: HttpRequest, calls: QuerySet[Call]) -> None:
        ended = list(Call.objects.filter(pk__in=calls.values("pk")).exclude(status__in=Call.OPEN).only("workspace"))
        for call in ended:
            request_review(call)
        self.message_user(request, f"Queued {len(ended):,} for review. Reviews under older rules are kept.")


async def _in_chunks(lines: Iterator[str]) -> AsyncIterator[str]:
    """Asynchronous, because under ASGI Django reads a synchronous iterator wholly into memory."""
    next_chunk = sync_to_async(lambda: "".join(islice(lines, EXPORT_ROWS_A_CHUNK)))
    while chunk := await next_chunk():
        yield chunk
