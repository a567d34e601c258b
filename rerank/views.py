from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from rerank.compare.measuring import LANES
from rerank.compare.outcome import LANE_TITLES
from rerank.compare.report import latest_finished, plot_of, report_of
from rerank.compare.running import start_comparison, stop_comparison
from rerank.forms import CompareForm, ImportForm, PicksForm
from rerank.knowledge.importing import import_file
from rerank.models import Comparison, Memory, RecentQuery
from rerank.retrieval.options import options_for
from rerank.retrieval.picks import VOICE, WRITTEN, change_picks, effective_picks, list_choices, saved_picks
from voicelab.inference.servers import endpoints_for
from voicelab.profiles.views.transfer import upload_page
from voicelab.workspaces.access import current_workspace, lab_page, render_page

MEMORIES_SHOWN = 5

reads_and_posts = require_http_methods(["GET", "HEAD", "POST"])


@lab_page
@reads_and_posts
def settings_page(request: HttpRequest) -> HttpResponse:
    """The home of the assistant's owner: Talk, the two picks, and what it remembers."""
    workspace_id = current_workspace(request).pk
    choices = list_choices(workspace_id)
    form = PicksForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            change_picks(
                workspace_id, {key: form.cleaned_data[key] for key in form.fields if key in form.data}, choices
            )
        except ValidationError as refusal:
            form.add_error(None, refusal)
        else:
            messages.success(request, "Saved. The next turn or call uses these picks.")
            return redirect("rerank:settings")

    saved, written = saved_picks(workspace_id), effective_picks(workspace_id).written
    server = endpoints_for(workspace_id).rerank
    comparison = latest_finished(workspace_id)
    report = report_of(comparison, written, listed_losses=0) if comparison else None
    lanes = [
        {
            "title": LANE_TITLES[lane],
            "is_spoken": key == VOICE,
            "name": key,
            "saved": getattr(saved, key),
            "errors": form.errors.get(key),
            "options": options_for(lane, getattr(saved, key), when_empty, choices, report),
        }
        for lane, key, when_empty in zip(LANES, (WRITTEN, VOICE), (server.model, written), strict=True)
    ]
    memories = Memory.objects.filter(workspace_id=workspace_id)
    context = {
        "title": "Your assistant",
        "memories": memories.select_related("contact").defer("vector").order_by("-pk")[:MEMORIES_SHOWN],
        "lanes": lanes,
        "choices": choices,
        "comparison": comparison,
        "report": report,
    }
    return render_page(request, "rerank/settings.html", context)


@lab_page
@reads_and_posts
def compare_page(request: HttpRequest) -> HttpResponse:
    workspace_id = current_workspace(request).pk
    if "stop" in request.POST:
        stop_comparison(workspace_id)
        return redirect("rerank:compare")
    form = CompareForm(request.POST, request.FILES) if request.method == "POST" else CompareForm()
    if form.is_valid():
        try:
            start_comparison(workspace_id, form.supplied())
        except ValidationError as refusal:
            form.add_error(None, refusal)
        else:
            return redirect("rerank:compare")

    finished = latest_finished(workspace_id)
    report = report_of(finished, effective_picks(workspace_id).written) if finished else None
    context = {
        "title": "Compare rerankers",
        "form": form,
        "latest": Comparison.objects.filter(workspace_id=workspace_id).defer("outcome", "supplied").first(),
        "recent_queries": RecentQuery.objects.filter(workspace_id=workspace_id).count(),
        "finished": finished,
        "report": report,
        "lanes": report
        and [
            {
                "title": LANE_TITLES[lane],
                "results": report.lane(lane),
                "plot": plot_of(report.lane(lane), report.results),
            }
            for lane in LANES
        ],
    }
    return render_page(request, "rerank/compare.html", context)


@lab_page
@reads_and_posts
def import_page(request: HttpRequest) -> HttpResponse:
    workspace_id = current_workspace(request).pk
    return upload_page(
        request,
        lambda form: import_file(workspace_id, form["name"], form["file"], replace=form["replace"]),
        title="Import knowledge",
        about="Text (.txt) and Markdown (.md, up to 3 MB) are cut into passages at headings, paragraphs and sentences. "
        "A CSV file has one fact on each row, in a column named text, fact or answer. Title (or question) and pinned "
        "are optional.",
        example="question,answer,pinned\nWhen are you open?,From nine to five on weekdays.,yes",
        then="admin:rerank_fact_changelist",
        form_class=ImportForm,
    )
