"""The one list of calls, each with the figures of its latest review."""

from collections.abc import AsyncIterator, Iterator
from itertools import chain, islice
from typing import Any

from asgiref.sync import sync_to_async
from django.contrib import admin
from django.db.models import F, FilteredRelation, Prefetch, Q, QuerySet
from django.db.models.expressions import OrderBy
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.formats import date_format
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.timezone import localtime

from calls.assistant.models import Conversation
from calls.models import Call
from calls.search.finding import MOST_FOUND, SEARCH_HELP, say_if_cut_short, saying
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


def _with_latest_review(calls: QuerySet[Call]) -> QuerySet[Call]:
    """To sort by. It is joined only where it is used, and by workspace so that `reviews_listed` serves."""
    is_its_latest = Q(reviews__is_latest=True, reviews__workspace=F("workspace"))
    return calls.alias(latest=FilteredRelation("reviews", condition=is_its_latest))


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

    def rows_of(self, keys: list[Any]) -> list[Call]:
        """By their keys alone, since the filters would take as long again."""
        reviews = Prefetch("reviews", Review.objects.current().defer("waits_s"), "latest_reviews")
        found = Call.objects.defer("snapshot").prefetch_related(reviews, "agent", "contact", "workspace").in_bulk(keys)
        return [found[key] for key in keys if key in found]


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
    search_fields = ["label"]
    search_help_text = SEARCH_HELP
    show_facets = admin.ShowFacets.NEVER
    actions = ["export_csv", "review_again"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Call]:
        return _with_latest_review(super().get_queryset(request).defer("snapshot"))

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> Any:
        return CallList

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("calls:place")

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Call], search_term: str) -> Any:
        if not (words := search_term.strip()):
            return queryset, False
        said, labelled = saying(queryset, words), queryset.filter(label__icontains=words).values_list("pk", flat=True)
        keys = [said, list(labelled.order_by("-started_at", "-pk")[:MOST_FOUND])]
        say_if_cut_short(request, *keys)
        chats = Conversation.objects.filter(workspace=current_workspace(request), kind=Conversation.Kind.CHAT)
        if request.method == "GET" and chats.exists():
            query = urlencode({"q": words, "conversation__kind__exact": Conversation.Kind.CHAT})
            link = f"{reverse('admin:turns_turnrecord_changelist')}?{query}"
            self.message_user(request, format_html('<a class="underline" href="{}">Search the chats</a> too.', link))
        # They have passed the filters, which would take as long again.
        found = _with_latest_review(Call.objects.filter(pk__in=list(chain(*keys))).defer("snapshot"))
        return found.order_by(*queryset.query.order_by), False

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

    @admin.display(description="Verdict", ordering=F("latest__verdict"))
    def verdict(self, call: Call) -> str:
        if call.status != Call.Status.DONE:
            return _badge("info" if call.is_open else "bad", call.get_status_display())
        review = _review(call)
        return (
            _badge(Verdict(review.verdict).tone, review.get_verdict_display())
            if review
            else _badge("info", "In review")
        )

    @admin.display(description="Score", ordering=F("latest__score"))
    def score(self, call: Call) -> str:
        if (review := _review(call)) is None:
            return UNKNOWN
        return _badge(score_tone(review.score), NOT_MEASURED if review.score is None else review.score)

    @admin.display(description="Wait", ordering=F("latest__median_wait_s"))
    def wait(self, call: Call) -> str:
        return seconds(review.median_wait_s) if (review := _review(call)) else UNKNOWN

    @admin.display(description="Cut-ins", ordering=F("latest__cut_ins"))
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
