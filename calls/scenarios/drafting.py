"""Drafts a question-and-answer scenario from a workspace's knowledge, for a person to correct."""

import re

from django.core.exceptions import ValidationError

from calls.checks.meaning import WEEKDAYS, facts
from calls.scenarios.files.shapes import SPEECH_CHARS, ScenarioShape
from rerank.models import Fact
from voicelab.workspaces.models import Workspace

MOST_QUESTIONS = 10
FACTS_LOOKED_AT = 500
NAME = "knowledge-questions"
_SUBJECT = re.compile(
    r"((?:[\w'’-]+ ){1,7}?)(?:is|are|costs?|opens?|closes?|takes?|includes?|comes?|lets?|lasts?|has|have|starts?)\b"
)
_PRONOUN = re.compile(r"(?:we|you|it|they|there|this|that|i)\b", re.IGNORECASE)


def draft_from_knowledge(workspace: Workspace) -> ScenarioShape:
    """Each step asks about one fact, and expects the first number, day or name in it."""
    steps: dict[str, str] = {}
    known = Fact.objects.filter(workspace=workspace).order_by("pk").values_list("title", "text")
    for title, text in known[:FACTS_LOOKED_AT]:
        question = _question(title.strip(), text)
        if 0 < len(question) <= SPEECH_CHARS and (expected := _telling_value(text, question)):
            steps.setdefault(question, expected)
        if len(steps) == MOST_QUESTIONS:
            break
    if not steps:
        raise ValidationError(
            "No fact in Knowledge has both a subject to ask about and a number, day or name to check."
        )
    return ScenarioShape.model_validate(
        {
            "name": NAME,
            "description": "Asks about the facts in Knowledge.",
            "steps": [{"say": question, "mentions": [expected]} for question, expected in steps.items()],
        }
    )


def _question(title: str, text: str) -> str:
    if title.endswith("?"):
        return title
    found = _SUBJECT.match(text)
    if not (subject := title or (found[1].strip() if found and not _PRONOUN.match(text) else "")):
        return ""
    return f"Can you tell me about {re.sub(r'^[Oo]ur ', 'your ', subject[0].lower() + subject[1:]).rstrip('.')}?"


def _telling_value(text: str, question: str) -> str:
    values = [value for value in facts(text) if value not in facts(question) and len(value) <= SPEECH_CHARS]
    return min(values, key=lambda value: not (value[0].isdigit() or value in WEEKDAYS), default="")
