"""The scenarios that every workspace starts with. They ask about the demo business."""

from django.core.exceptions import ValidationError
from django.db import transaction

from calls.models import Scenario, ScenarioStep
from calls.scenarios.script import Action
from voicelab.workspaces.models import Workspace

DEFAULT_SCENARIO = "questions"

# For each: its description, and steps of (action, text, after_ms).
SHIPPED: dict[str, tuple[str, list[tuple[Action, str, int]]]] = {
    "questions": (
        "Five plain questions. Measures the wait for each reply.",
        [
            (Action.SAY, "What time do you open on Saturday?", 0),
            (Action.SAY, "How much does a puncture repair cost?", 0),
            (Action.SAY, "What is the address of the shop?", 0),
            (Action.SAY, "Can I rent a bike for a day?", 0),
            (Action.SAY, "Do you take credit cards?", 0),
        ],
    ),
    "interruptions": (
        "Cuts in on three replies. Measures how long the agent talks on.",
        [
            (Action.SAY, "What is included in a full service?", 0),
            (Action.CUT_IN, "Sorry to stop you there but could you tell me what comes with a rental bike?", 700),
            (Action.CUT_IN, "Hang on a moment because first I need to know how your returns policy works.", 700),
            (Action.CUT_IN, "Actually never mind all that and just tell me how much a puncture repair costs.", 700),
        ],
    ),
    "backchannels": (
        "Murmurs along with three replies. The agent should talk on.",
        [
            (Action.SAY, "What is included in a full service?", 0),
            (Action.BACKCHANNEL, "Okay.", 900),
            (Action.SAY, "What comes with a rental bike?", 0),
            (Action.BACKCHANNEL, "Yeah.", 900),
            (Action.SAY, "How does your returns policy work?", 0),
            (Action.BACKCHANNEL, "Right.", 900),
        ],
    ),
    "hesitant": (
        "Pauses in the middle of three questions. The agent should let the caller finish.",
        [
            (Action.SAY, "I was wondering about the,", 0),
            (Action.GO_ON, "price of a puncture repair.", 400),
            (Action.SAY, "Could you tell me if,", 0),
            (Action.GO_ON, "the shop is open on Saturday?", 700),
            (Action.SAY, "I would like to rent a bike and,", 0),
            (Action.GO_ON, "I need to know what it costs.", 1000),
        ],
    ),
}


@transaction.atomic
def install_shipped(workspace: Workspace) -> None:
    """Only into a workspace with no scenarios, so that an operator's edits and deletions stand."""
    if Scenario.objects.filter(workspace=workspace).exists():
        return
    for name, (description, steps) in SHIPPED.items():
        scenario, created = Scenario.objects.get_or_create(
            workspace=workspace, name=name, defaults={"description": description}
        )
        if created:
            ScenarioStep.objects.bulk_create(
                ScenarioStep(workspace=workspace, scenario=scenario, position=n, action=action, text=text, after_ms=ms)
                for n, (action, text, ms) in enumerate(steps)
            )


def find_scenario(workspace: Workspace, name: str) -> Scenario:
    install_shipped(workspace)
    scenarios = Scenario.objects.filter(workspace=workspace)
    if found := scenarios.filter(name=name).first():
        return found
    known = ", ".join(scenarios.values_list("name", flat=True))
    raise ValidationError({"scenario": f"There is no scenario named {name!r}. Choose from: {known}."})
