from datetime import timedelta

from django import forms
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.views.decorators.http import require_safe

from calls.models import Call
from calls.vendors.ledger import used_since
from calls.vendors.pricing import PriceList
from reviews.display.figures import seconds
from reviews.models import Review
from reviews.overview import triage
from reviews.overview.panels import latest_calls
from reviews.overview.totals import scores_of, usage_of
from reviews.overview.trends import trend_of, trend_plot
from voicelab.workspaces.access import Right, current_workspace, has_role, lab_page, render_page
from voicelab.workspaces.models import NeedsYouItem
from voicelab.workspaces.needs_you import dismiss, snooze

PERIODS_DAYS = {"1": 1, "7": 7, "30": 30, "90": 90}
KINDS = {"all": {}, "live": {"is_test": False}, "test": {"is_test": True}}
LATEST_CALLS = 5
GROUPS_ON_HOME = 4
OVERLAP_SERIES = {
    "ignored_percent": "Interruptions ignored",
    "false_stop_percent": "False stops",
    "cut_in_percent": "Cut-ins",
}


@lab_page
@require_safe
def home(request: HttpRequest) -> HttpResponse:
    workspace = current_workspace(request)
    days = PERIODS_DAYS.get(request.GET.get("days", ""), 30)
    kind = request.GET["calls"] if request.GET.get("calls") in KINDS else "all"
    since, chosen = timezone.now() - timedelta(days=days), {"workspace": workspace, **KINDS[str(kind)]}
    reviews = Review.objects.current().filter(called_at__gte=since, **chosen)
    scores = scores_of(reviews)
    trend, target_s = trend_of(reviews, scores.overall.calls), workspace.targets.reply_s
    median_s, p95_s = (trend.whole.median_wait_s, trend.whole.p95_wait_s) if trend.whole else (None, None)
    groups = triage.open_groups(workspace)
    usage = [used for used in used_since(workspace.pk, since) if used.is_test == chosen.get("is_test", used.is_test)]
    context = {
        "title": workspace.name,
        "days": days,
        "periods": PERIODS_DAYS.values(),
        "kind": kind,
        "kinds": KINDS,
        "scores": scores,
        "median_wait": seconds(median_s),
        "median_tone": "" if median_s is None else "good" if median_s <= target_s else "bad",
        "p95_wait": seconds(p95_s),
        "target_s": target_s,
        "one_call_in": trend.one_call_in,
        "wait_chart": trend_plot(trend.points, {"median_wait_s": "Median", "p95_wait_s": "p95"}, " s", target_s),
        "overlap_chart": trend_plot(trend.points, OVERLAP_SERIES, "%"),
        "usage": usage_of(usage, PriceList.of(workspace.pk)),
        "rows": latest_calls(Call.objects.filter(**chosen), LATEST_CALLS),
        "groups": groups[:GROUPS_ON_HOME],
        "group_count": len(groups),
    }
    return render_page(request, "overview/home.html", context)


class DecisionForm(forms.Form):
    """About one alert, or else about the findings that one setting would fix."""

    decision = forms.ChoiceField(choices=[("snooze", "Snooze"), ("dismiss", "Dismiss")])
    alert = forms.IntegerField(required=False)
    setting = forms.CharField(required=False)
    platform = forms.CharField(required=False)


@lab_page
def needs_you(request: HttpRequest) -> HttpResponse:
    workspace = current_workspace(request)
    if request.method == "POST":
        form = DecisionForm(request.POST)
        if not form.is_valid():
            raise BadRequest("Choose snooze or dismiss.")
        chosen, snoozes = form.cleaned_data, form.cleaned_data["decision"] == "snooze"
        if chosen["alert"] is not None:
            (snooze if snoozes else dismiss)(get_object_or_404(NeedsYouItem, workspace=workspace, pk=chosen["alert"]))
        else:
            decide = triage.snooze_findings if snoozes else triage.dismiss_findings
            decide(workspace, chosen["setting"], chosen["platform"])
        return redirect("overview:needs_you")
    context = {
        "title": "Needs you",
        "groups": triage.open_groups(workspace),
        "model_limited": triage.model_limited_counts(workspace),
        "look_back_days": triage.LOOK_BACK.days,
        "may_act": has_role(request, workspace, Right.REVIEW_CALLS),
    }
    return render_page(request, "overview/needs_you.html", context)
