"""A scenario as a call's snapshot keeps it."""

from django.db.models import TextChoices
from pydantic import Field

from calls.checks.kinds import Checks, StepChecks
from voicelab.frozen import Frozen


class Action(TextChoices):
    SAY = "say", "Say, once the agent has finished"
    CUT_IN = "cut_in", "Cut in, timed from the start of the agent's reply"
    BACKCHANNEL = "backchannel", "Murmur along, timed from the start of the agent's reply"
    GO_ON = "go_on", "Go on after a pause, without waiting for the agent"
    PRESS = "press", "Press keys, once the agent has finished"
    STAY_SILENT = "stay_silent", "Stay silent, once the agent has finished"


SPOKEN_ACTIONS = (Action.SAY, Action.CUT_IN, Action.BACKCHANNEL, Action.GO_ON)


class ScriptStep(Frozen):
    action: Action = Action.SAY
    text: str = ""
    # A stored recording to play in place of synthesised `text`.
    recording: str = ""
    after_ms: int = 0
    expected_words: tuple[str, ...] = ()
    checks: StepChecks = Field(default_factory=StepChecks)


class LineCondition(Frozen):
    phone_band: bool = False
    noise_snr_db: float | None = None
    echo_db: float | None = None
    packet_loss_percent: float = 0


class Script(Frozen):
    name: str
    steps: tuple[ScriptStep, ...]
    # Empty for the speech server's own choice.
    caller_voice: str = ""
    condition: LineCondition = LineCondition()
    checks: Checks = Field(default_factory=Checks)
    # Whose recorded voice it plays, so that deleting them can find every call and run that holds a copy.
    contact_id: int | None = None
