"""Each form's cleaned data are the arguments of the function in `runs.starting` that it stands for."""

from typing import Any

from django import forms

from calls.forms import AgentChoice, WorkspaceForm
from calls.models import Agent, Scenario
from reviews.tuning.runs import starting
from voicelab.directory.models import Line
from voicelab.profiles.models import Draft


class LineForm(WorkspaceForm):
    line = forms.ModelChoiceField(Line.objects.none(), required=False, empty_label="No particular line")


class WhatIfForm(LineForm):
    agent = AgentChoice()


class BudgetForm(WorkspaceForm):
    max_cost = forms.FloatField(
        label="Budget ($)",
        min_value=0,
        initial=0,
        help_text="Only a paid engine needs one. A call whose likely cost would pass it is not placed.",
    )


class ScenariosForm(WorkspaceForm):
    def clean_scenarios(self) -> list[str]:
        return [scenario.name for scenario in self.cleaned_data["scenarios"]]


class TuneForm(LineForm, BudgetForm, ScenariosForm):
    agent = AgentChoice()
    scenarios = forms.ModelMultipleChoiceField(
        Scenario.objects.none(),
        to_field_name="name",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="A third of them are held out to confirm. With none, it asks what any business could be asked.",
    )
    draft = forms.ModelChoiceField(
        Draft.objects.none(), required=False, label="Start from", empty_label="The live settings"
    )
    max_calls = forms.IntegerField(
        label="Most calls",
        min_value=1,
        max_value=starting.MOST_TUNING_CALLS,
        required=False,
        help_text="Empty for six, or more with over two scenarios.",
    )
    field_order = ["agent", "draft", "scenarios", "line", "max_calls"]


class ExperimentForm(LineForm, BudgetForm, ScenariosForm):
    agents = forms.ModelMultipleChoiceField(
        Agent.objects.none(),
        to_field_name="name",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="None for the Lab's own engine. Choose one to try drafts on it, or several to compare them.",
    )
    drafts = forms.ModelMultipleChoiceField(Draft.objects.none(), required=False, widget=forms.CheckboxSelectMultiple)
    against_live = forms.BooleanField(
        label="Compare with the live settings",
        required=False,
        initial=True,
        help_text="Otherwise the first draft is the baseline.",
    )
    scenarios = forms.ModelMultipleChoiceField(
        Scenario.objects.none(), to_field_name="name", widget=forms.CheckboxSelectMultiple, initial=["questions"]
    )
    calls_a_side = forms.IntegerField(
        min_value=1,
        max_value=starting.MOST_CALLS_A_SIDE,
        initial=starting.USUAL_CALLS_A_SIDE,
        help_text="Calls run in real time, about a minute each.",
    )
    field_order = ["agents", "drafts", "against_live", "scenarios", "line", "calls_a_side"]

    def clean_drafts(self) -> list[Any]:
        return list(self.cleaned_data["drafts"])

    def clean_agents(self) -> list[Any]:
        return list(self.cleaned_data["agents"])
