import json
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import BadRequest, ValidationError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from calls.agents.finding import same_agent
from calls.models import Call
from calls.record.snapshot import Snapshot
from calls.views import visible_call
from reviews.display.figures import seconds
from reviews.forms import ImportOptionsForm, RelabelForm, SidesForm
from reviews.ingest.importing import import_uploads
from reviews.ingest.sources import SAME_CALL_ENDING
from reviews.ingest.unpacking import EXPORT_SUFFIXES, WANTED_SUFFIXES
from reviews.lifecycle import backlog, opinions, writing
from reviews.lifecycle.drafting import put_in_draft, takes_drafts
from reviews.lifecycle.judge import why_no_judge
from reviews.models import Hearing, Intake, Opinion, PendingReview, Review
from reviews.pages.layout import lay_out
from reviews.report import RULES_VERSION, Report
from voicelab.modelserver.catalog import is_barred
from voicelab.web.panels import panels_for
from voicelab.workspaces.access import Right, acting_user, current_workspace, has_role, lab_page, render_page

# A test call is shown against the last one of its scenario, if that is among these.
COMPARED_WITHIN = timedelta(days=7)
COMPARED_AMONG = 20


def _back_to(call: Call, section: str = "") -> HttpResponse:
    return redirect(reverse("reviews:call", args=[call.pk]) + section)


@lab_page
@require_safe
def review(request: HttpRequest, pk: UUID) -> HttpResponse:
    call = visible_call(request, pk)
    if call.is_open:
        return redirect(call)
    versions = list(call.reviews.order_by("-rules_version"))
    context: dict[str, Any] = {"title": "Review", "heading": str(call), "call": call}
    wanted = request.GET.get("rules")
    if not versions or not (wanted or any(row.is_latest for row in versions)):
        return render_page(request, "reviews/pending.html", context)
    shown = next((row for row in versions if (str(row.rules_version) == wanted if wanted else row.is_latest)), None)
    if shown is None:
        raise Http404("This call has no review under those rules.")
    snapshot, opinion = call.read_snapshot(), Opinion.objects.filter(call=call).first()
    hearing = Hearing.objects.filter(call=call).defer("heard").first()
    report = shown.read_report()
    context |= lay_out(report, snapshot, hearing.peaks if hearing else ())
    context |= {
        "review": shown,
        "other_versions": [row for row in versions if row != shown],
        "audio_url": reverse("calls:recording", args=[call.pk]) if call.recording else "",
        "may_act": shown.is_latest and has_role(request, call.workspace_id, Right.REVIEW_CALLS),
        "worth_redoing": shown.rules_version < RULES_VERSION
        or any(check.passed is None for check in report.checks)
        or bool(hearing.words_fault or hearing.is_stale if hearing else call.recording),
        "other_side": _other_side(call, report, hearing),
        "redoing": PendingReview.objects.filter(call=call).exists(),
        "opinion": None if opinion and is_barred(opinion.model) else opinion,
        "no_judge": why_no_judge(call.workspace_id),
        "opinion_awaited": opinion is not None and opinions.is_awaited(opinion),
        "takes_drafts": takes_drafts(call),
        "previous": _previous_test(shown, snapshot),
        "exchanged": _exchanged_settings(call),
        "panels": panels_for(request, shown),
    }
    return render_page(request, "reviews/call.html", context)


def _other_side(call: Call, report: Report, hearing: Hearing | None) -> str | None:
    """What a swap would ask for. A review under the first rules does not name its sides."""
    if report.sides:
        return report.sides.opposite
    intake = Intake.objects.filter(call=call).first() if hearing and len(hearing.peaks) == 2 else None
    return None if intake is None or not report.replies else "left" if intake.is_swapped else "right"


def _exchanged_settings(call: Call) -> dict[str, str]:
    """The latest that was sent to the vendor, and the latest that it confirmed."""
    bodies = call.events.filter(body__type="settings_exchanged").order_by("seq").values_list("body", flat=True)
    return {body["side"]: json.dumps(body["settings"], indent=2, ensure_ascii=False) for body in bodies}


def _previous_test(review: Review, snapshot: Snapshot) -> dict[str, Any] | None:
    if not snapshot.scenario:
        return None
    recent = Review.objects.current().filter(
        same_agent(review.call, "call__"),
        workspace=review.workspace_id,
        is_test=True,
        called_at__lt=review.called_at,
        called_at__gt=review.called_at - COMPARED_WITHIN,
    )
    previous = Review.objects.filter(
        pk__in=list(recent.values_list("pk", flat=True)[:COMPARED_AMONG]),
        score__isnull=False,
        call__snapshot__scenario__name=snapshot.scenario.get("name"),
    ).first()
    return {"review": previous, "median": seconds(previous.median_wait_s)} if previous else None


@lab_page
@require_safe
def progress(request: HttpRequest, pk: UUID) -> JsonResponse:
    """What an open page is waiting for, so that it reloads when that comes."""
    call = visible_call(request, pk)
    opinion = Opinion.objects.filter(call=call).first()
    review_awaited = not call.reviews.exists() or PendingReview.objects.filter(call=call).exists()
    return JsonResponse({"review": review_awaited, "opinion": opinion is not None and opinions.is_awaited(opinion)})


@lab_page
@require_POST
def to_draft(request: HttpRequest, pk: UUID, number: int) -> HttpResponse:
    call = visible_call(request, pk, Right.EDIT_DRAFTS)
    report = writing.latest_report(call.pk)
    change = report.findings[number].change if report and number < len(report.findings) else None
    if change is None or change.key != request.POST.get("key"):
        messages.warning(request, "The review has changed since this page was shown. Here it is as it now stands.")
        return _back_to(call)
    try:
        draft = put_in_draft(call, change, acting_user(request))
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
        return _back_to(call)
    messages.success(request, f"{change.key} is now in this draft. Place a test call to see what it does.")
    return redirect(draft)


@lab_page
@require_POST
def relabel(request: HttpRequest, pk: UUID) -> HttpResponse:
    call, form = visible_call(request, pk, Right.REVIEW_CALLS), RelabelForm(request.POST)
    if not form.is_valid():
        raise BadRequest("Give an overlap's moment and its kind.")
    try:
        writing.relabel_overlap(call, form.cleaned_data["at_s"], form.cleaned_data["kind"])
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    return _back_to(call)


@lab_page
@require_POST
def choose_sides(request: HttpRequest, pk: UUID) -> HttpResponse:
    call, form = visible_call(request, pk, Right.REVIEW_CALLS), SidesForm(request.POST)
    if not form.is_valid():
        raise BadRequest("Say which side the caller is on.")
    try:
        backlog.choose_sides(call, form.cleaned_data["caller_channel"])
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    return _back_to(call)


@lab_page
@require_POST
def review_again(request: HttpRequest, pk: UUID) -> HttpResponse:
    call = visible_call(request, pk, Right.REVIEW_CALLS)
    backlog.request_review(call)
    return _back_to(call)


@lab_page
@require_POST
def ask_opinion(request: HttpRequest, pk: UUID) -> HttpResponse:
    call = visible_call(request, pk, Right.REVIEW_CALLS)
    opinions.request_opinion(call)
    return _back_to(call, "#opinion")


@lab_page
@require_http_methods(["GET", "HEAD", "POST"])
def upload(request: HttpRequest) -> HttpResponse:
    """The page's script posts a few files at a time, and lists what comes back."""
    workspace = current_workspace(request)
    if request.method != "POST":
        context = {
            "title": "Import recordings",
            "form": ImportOptionsForm(),
            "may_act": has_role(request, workspace, Right.REVIEW_CALLS),
            "most_bytes": settings.MAX_UPLOAD_BYTES,
            "same_call_ending": SAME_CALL_ENDING,
            "export_suffixes": EXPORT_SUFFIXES,
            "wanted_suffixes": WANTED_SUFFIXES,
        }
        return render_page(request, "reviews/upload.html", context)
    form = ImportOptionsForm(request.POST)
    if not form.is_valid():
        raise BadRequest("The import options are not valid.")
    files, paths = request.FILES.getlist("files"), request.POST.getlist("paths")
    try:
        imported = import_uploads(workspace, files, form.options(), acting_user(request), paths)
    except ValidationError as error:
        raise BadRequest(error.message) from error
    return JsonResponse(imported.as_json())
