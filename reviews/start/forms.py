"""The least that the Lab must be told to place a first call. `prepare` stores it, and returns the call's choices."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from calls.agents.schemes import SCHEMES
from calls.agents.secrets import PARTS, check_secrets
from calls.forms import WorkspaceForm
from calls.models import Agent
from calls.models.agents import MAX_ADDRESS_CHARS, MAX_NAME_CHARS, NAME_RULE
from calls.scenarios.files.shapes import SPEECH_CHARS, ScenarioShape
from calls.scenarios.files.storing import store_scenario
from calls.scenarios.shipped import LIBRARY, find_script, install_shipped, shipped
from rerank.knowledge.writing import add_fact
from rerank.models import Fact
from voicelab.web.admin.secret_forms import SecretField

# It suits any business, and measures both a wait and an interruption.
FIRST_AGENT_SCENARIO = "short-stop"
OWN_SCENARIO = "first-call"
MOST_FACTS = 50
MOST_QUESTIONS = 8


class FirstAgentForm(WorkspaceForm):
    name = forms.CharField(max_length=MAX_NAME_CHARS, validators=[NAME_RULE], help_text="Any name, such as Front desk.")
    address = forms.CharField(
        max_length=MAX_ADDRESS_CHARS, help_text=f"One of {', '.join(scheme.example for scheme in SCHEMES)}."
    )
    api_key = SecretField(*PARTS["api_key"])
    api_secret = SecretField(*PARTS["api_secret"])

    def prepare(self) -> dict[str, Any]:
        """The same name and address again is another try at the same agent."""
        given = self.cleaned_data
        agent = Agent.objects.filter(workspace=self.workspace, name=given["name"]).first()
        if agent and agent.address not in ("", given["address"]):
            raise ValidationError({"name": "An agent with another address has this name. Change it under Agents."})
        agent = agent or Agent(workspace=self.workspace, name=given["name"])
        agent.address = given["address"]
        typed = {name: given[name] for name in ("api_key", "api_secret") if given[name]}
        agent.secrets = check_secrets(agent.secrets.model_copy(update=typed))
        agent.full_clean()
        agent.save()
        return {"agent": agent, "scenario": find_script(self.workspace, FIRST_AGENT_SCENARIO)}


def _lines(text: str, most: int) -> list[str]:
    lines = list(dict.fromkeys(filter(None, map(str.strip, text.splitlines()))))
    if len(lines) > most:
        raise ValidationError(f"Give at most {most} lines here. You can add more afterwards.")
    if max(map(len, lines), default=0) > SPEECH_CHARS:
        raise ValidationError(f"A line may have {SPEECH_CHARS:,} characters.")
    return lines


class FirstBusinessForm(WorkspaceForm):
    facts = forms.CharField(
        label="What should it know?",
        widget=forms.Textarea({"rows": 5}),
        help_text="One fact a line, such as: We are open from nine to five on weekdays.",
    )
    questions = forms.CharField(
        label="What would a caller ask?",
        widget=forms.Textarea({"rows": 3}),
        help_text=f"One question a line, such as: When are you open? They are saved as the scenario {OWN_SCENARIO}.",
    )

    def clean_facts(self) -> list[str]:
        return _lines(self.cleaned_data["facts"], MOST_FACTS)

    def clean_questions(self) -> list[str]:
        return _lines(self.cleaned_data["questions"], MOST_QUESTIONS)

    def prepare(self) -> dict[str, Any]:
        facts = self.cleaned_data["facts"]
        known = set(Fact.objects.filter(workspace=self.workspace, text__in=facts).values_list("text", flat=True))
        for fact in facts:
            if fact not in known:
                add_fact(self.workspace, fact)
        install_shipped(self.workspace)
        shape = ScenarioShape.model_validate(
            {"name": OWN_SCENARIO, "description": "Your first questions.", "steps": self.cleaned_data["questions"]}
        )
        return {"scenario": store_scenario(self.workspace, shape, shipped(LIBRARY).recording)}
