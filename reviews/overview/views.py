from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django import forms
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.views.decorators.http import require_safe

from calls.models import Agent, Call
from calls.vendors.ledger import used_since
from calls.vendors.pricing import PriceList
from reviews.display.figures import seconds
from reviews.overview import triage
from reviews.overview.agent_page import agent_figures
from reviews.overview.answerers import Answerer, recent_answerers
from reviews.overview.panels import latest_calls
from reviews.overview.totals import scores_of, usage_of
from reviews.overview.trends import OVERLAP_SERIES, WAIT_SERIES, trend_of, trend_plot
from voicelab.workspaces.access import (
    Right,
    chosen_workspace,
    current_workspace,
    has_role,
    lab_page,
    open_row,
    render_page,
)
from voicelab.workspaces.models import NeedsYouItem, Workspace
from voicelab.workspaces.needs_you import bring_back, dismiss, items_set_aside, snooze

PERIODS_DAYS = {"1": 1, "7": 7, "30": 30, "90": 90}
KINDS: dict[str, dict[str, bool]] = {"all": {}, "live": {"is_test": False}, "test": {"is_test": True}}
LATEST_CALLS = 5
GROUPS_ON_HOME = 4
AGENTS_OFFERED = 8
ALERTS_SET_ASIDE = 50
# What each does to an alert, and to a setting's findings.
DECISIONS: dict[str, tuple[Callable[[NeedsYouItem], None], Callable[[Workspace, str, str], None]]] = {
    "snooze": (snooze, triage.snooze_findings),
    "dismiss": (dismiss, triage.dismiss_findings),
    "bring_back": (bring_back, triage.bring_back_findings),
}


def _period(request: HttpRequest) -> dict[str, Any]:
    kind = request.GET["calls"] if request.GET.get("calls") in KINDS else "all"
    days = PERIODS_DAYS.get(request.GET.get("days", ""), 30)
    return {"days": days, "periods": PERIODS_DAYS.values(), "kind": kind, "kinds": KINDS}


@lab_page
@require_safe
def agent(request: HttpRequest, pk: int) -> HttpResponse:
    shown, period = open_row(request, Agent, pk=pk), _period(request)
    figures = agent_figures(shown, period["days"], KINDS[period["kind"]])
    return render_page(request, "overview/agent.html", {"title": shown.name, "agent": shown, **period, **figures})


@lab_page
@require_safe
def home(request: HttpRequest) -> HttpResponse:
    workspace, period = chosen_workspace(request), _period(request)
    since, kind = timezone.now() - timedelta(days=period["days"]), KINDS[period["kind"]]
    chosen = {"workspace": workspace, **kind}
    answerers = recent_answerers(workspace, since, **kind)
    answerer = Answerer.named(workspace, request.GET.get("agent", "")) or next(iter(answerers), Answerer(workspace.pk))
    reviews = answerer.reviews().filter(called_at__gte=since, **kind)
    scores = scores_of(reviews)
    trend, target_s = trend_of(reviews), workspace.targets.reply_s
    median_s, p95_s = (trend.whole.median_wait_s, trend.whole.p95_wait_s) if trend.whole else (None, None)
    groups = triage.open_groups(workspace)
    usage = [used for used in used_since(workspace.pk, since) if used.is_test == chosen.get("is_test", used.is_test)]
    context = {
        "title": workspace.name,
        **period,
        "answerer": answerer,
        "answerers": list(dict.fromkeys([*answerers[:AGENTS_OFFERED], answerer])) if answerers else [],
        "scores": scores,
        "median_wait": seconds(median_s),
        "median_tone": "" if median_s is None else "good" if median_s <= target_s else "bad",
        "p95_wait": seconds(p95_s),
        "target_s": target_s,
        "one_call_in": trend.one_call_in,
        "wait_chart": trend_plot(trend.points, WAIT_SERIES, " s", target_s),
        "overlap_chart": trend_plot(trend.points, OVERLAP_SERIES, "%"),
        "usage": usage_of(usage, PriceList.of(workspace.pk)),
        "rows": latest_calls(Call.objects.filter(**chosen), LATEST_CALLS),
        "groups": groups[:GROUPS_ON_HOME],
        "group_count": len(groups),
    }
    return render_page(request, "overview/home.html", context)


class DecisionForm(forms.Form):
    """About one alert, or else about the findings that one setting would fix."""

    decision = forms.ChoiceField(choices=[(name, name) for name in DECISIONS])
    alert = forms.IntegerField(required=False)
    setting = forms.CharField(required=False)
    platform = forms.CharField(required=False)


@lab_page
def needs_you(request: HttpRequest) -> HttpResponse:
    workspace = current_workspace(request)
    if request.method == "POST":
        form = DecisionForm(request.POST)
        if not form.is_valid():
            raise BadRequest("Choose to snooze, dismiss or bring back.")
        chosen = form.cleaned_data
        on_alert, on_findings = DECISIONS[chosen["decision"]]
        if chosen["alert"] is not None:
            on_alert(get_object_or_404(NeedsYouItem, workspace=workspace, pk=chosen["alert"]))
        else:
            on_findings(workspace, chosen["setting"], chosen["platform"])
        return redirect("overview:needs_you")
    context = {
        "title": "Needs you",
        "groups": triage.open_groups(workspace),
        "alerts_set_aside": items_set_aside(workspace).order_by("-raised_at")[:ALERTS_SET_ASIDE],
        "groups_set_aside": triage.groups_set_aside(workspace),
        "model_limited": triage.model_limited_counts(workspace),
        "look_back_days": triage.LOOK_BACK.days,
        "may_act": has_role(request, workspace, Right.REVIEW_CALLS),
    }
    return render_page(request, "overview/needs_you.html", context)
