from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from calls.forms import WorkspaceForm
from calls.models import Agent, Call
from calls.scenarios.shipped import install_shipped
from reviews.display.figures import overlap_faults, score_tone, seconds
from reviews.overview.panels import latest_calls
from reviews.tuning import forms
from reviews.tuning.capturing import scenario_from
from reviews.tuning.models import Run
from reviews.tuning.plots import silence_plot, threshold_plot
from reviews.tuning.prompt_prices import FEWEST_CALLS, LEAST_SPREAD_CHARS, prompt_prices
from reviews.tuning.runs import running, starting
from reviews.tuning.runs.tune import TuneResult
from reviews.tuning.versions import compare_versions, versions_of
from reviews.tuning.what_if import MOST_CALLS, draft_the_best, predict
from voicelab.profiles.controls import display_value
from voicelab.profiles.models import Change
from voicelab.web.forms.refusals import show_refusal
from voicelab.workspaces.access import (
    Right,
    acting_user,
    current_workspace,
    has_role,
    lab_page,
    open_row,
    render_page,
    require_role,
)


def _starting_page(
    request: HttpRequest, form_type: type[WorkspaceForm], start: Callable[..., Run], template: str, **context: Any
) -> HttpResponse:
    workspace = current_workspace(request)
    install_shipped(workspace)
    initial = {**request.GET.dict(), "drafts": request.GET.getlist("draft"), "agents": request.GET.getlist("agent")}
    form = form_type(workspace, request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        try:
            return redirect(start(workspace, user=acting_user(request), **form.cleaned_data))
        except ValidationError as error:
            show_refusal(form, error)
    return render_page(request, f"tuning/{template}.html", {"form": form, **context})


@lab_page
def tune(request: HttpRequest) -> HttpResponse:
    return _starting_page(request, forms.TuneForm, starting.start_tuning, "tune", title="Tune")


@lab_page
def experiment(request: HttpRequest) -> HttpResponse:
    return _starting_page(request, forms.ExperimentForm, starting.start_experiment, "experiment", title="Experiment")


@lab_page
def prices(request: HttpRequest) -> HttpResponse:
    return _starting_page(
        request,
        forms.BudgetForm,
        starting.start_measuring,
        "prompt_prices",
        title="Price of instructions",
        prices=prompt_prices(current_workspace(request).pk),
        fewest_calls=FEWEST_CALLS,
        least_spread_chars=LEAST_SPREAD_CHARS,
    )


@lab_page
def what_if(request: HttpRequest) -> HttpResponse:
    workspace = current_workspace(request)
    form = forms.WhatIfForm(workspace, request.GET)
    if not form.is_valid():
        raise Http404("There is no such line or agent.")
    try:
        forecasts, refusal = predict(workspace, **form.cleaned_data), ""
    except ValidationError as error:
        return render_page(
            request, "tuning/what_if.html", {"title": "What if", "form": form, "unknown": error.messages[0]}
        )
    if request.method == "POST":
        wanted = request.POST.get("profile", forecasts[0].layer.name)
        try:
            chosen = next((forecast for forecast in forecasts if forecast.layer.name == wanted), None)
            if chosen is None:
                raise ValidationError("That profile no longer decides how these calls take turns. Nothing was drafted.")
            return redirect(draft_the_best(workspace, chosen, acting_user(request)))
        except ValidationError as error:
            refusal = " ".join(error.messages)
    replayed = forecasts[0].replayed
    context = {
        "title": "What if",
        "form": form,
        "refusal": refusal,
        "replayed": replayed,
        "layer": forecasts[0].layer,
        "others": forecasts[1:],
        "most_calls": MOST_CALLS,
        "outcomes": {"Today": replayed.today, "Best trade-off": replayed.best},
        "silence_plot": silence_plot(replayed),
        "threshold_plot": threshold_plot(replayed),
        "may_act": has_role(request, workspace, Right.PLACE_CALLS),
    }
    return render_page(request, "tuning/what_if.html", context)


@lab_page
@require_safe
def versions(request: HttpRequest) -> HttpResponse:
    name = request.GET.get("agent", "").replace("\0", "")
    agent = get_object_or_404(Agent, workspace=current_workspace(request), name=name)
    sides = {side: request.GET.get(side, "") for side in ("old", "new")}
    context: dict[str, Any] = {"title": f"Versions of {agent}", "agent": agent, "versions": versions_of(agent)}
    try:
        context["result"] = result = compare_versions(agent, **sides)
        sides = {"old": result.baseline.name, "new": result.challenges[0].arm.name}
    except ValidationError as error:
        context["refusal"] = error.messages[0]
    return render_page(request, "tuning/versions.html", context | {"sides": sides})


@lab_page
def run(request: HttpRequest, pk: int) -> HttpResponse:
    shown = open_row(request, Run, pk=pk)
    if request.method == "POST":
        require_role(request, shown.workspace_id, Right.PLACE_CALLS)
        running.cancel(shown)
        return redirect(shown)
    plan, result = running.plan_of(shown), running.result_of(shown)
    rows = latest_calls(Call.objects.filter(run_step__run=shown), plan.most_calls)
    context = {
        "title": shown.name,
        "run": shown,
        "result": result,
        "result_template": f"tuning/results/{shown.kind}.html",
        "calls_done": running.calls_done(shown),
        "most_calls": plan.most_calls,
        "rows": rows,
        "kept_calls": {row.call.pk for row in rows},
        "may_act": has_role(request, shown.workspace_id, Right.PLACE_CALLS),
    }
    if isinstance(result, TuneResult):
        context |= _before_and_after(result) | {"applied": _latest_apply(shown)}
    return render_page(request, "tuning/run.html", context)


def _latest_apply(tuning: Run) -> Change | None:
    applies = tuning.draft.changes.filter(action=Change.Action.APPLY) if tuning.draft else Change.objects.none()
    return applies.select_related("undone_by").first()


def _before_and_after(result: TuneResult) -> dict[str, Any]:
    sides = {
        "Before": (result.before, result.before_call_id),
        "Baseline": (result.baseline, result.baseline_call_id),
        "After": (result.after, result.after_call_id),
    }
    return {
        "changes": [
            (
                key,
                "unknown" if (was := result.changed_from[key]) is None else display_value(key, was),
                display_value(key, value),
            )
            for key, value in result.changed.items()
        ],
        "sides": [
            {
                "name": name,
                "call_id": call_id,
                "report": report,
                "tone": score_tone(report.score),
                "faults": overlap_faults(report),
                "wait": seconds(report.summary.median_wait_s),
            }
            for name, (report, call_id) in sides.items()
            if report
        ],
    }


@lab_page
@require_POST
def capture(request: HttpRequest, pk: UUID) -> HttpResponse:
    call = open_row(request, Call, pk=pk)
    require_role(request, call.workspace_id, Right.PLACE_CALLS)
    try:
        scenario = scenario_from(call)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
        return redirect(call)
    messages.success(request, f"The scenario “{scenario}” plays this caller. Add it to a suite to run it regularly.")
    return redirect("admin:calls_scenario_change", scenario.pk)
