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
USUAL_TURNS = 20


class ScriptStep(Frozen):
    action: Action = Action.SAY
    text: str = ""
    # A stored recording to play in place of synthesised `text`.
    recording: str = ""
    after_ms: int = 0
    # Only in snapshots and plans from before there were checks.
    expected_words: tuple[str, ...] = ()
    checks: StepChecks = Field(default_factory=StepChecks)


class LineCondition(Frozen):
    phone_band: bool = False
    noise_snr_db: float | None = None
    # A stored recording to loop in place of pink noise.
    noise: str = ""
    echo_db: float | None = None
    packet_loss_percent: float = 0


class Answer(Frozen):
    # What the agent may ask for. "|" parts other ways of putting it.
    topic: str
    text: str


class Script(Frozen):
    name: str
    steps: tuple[ScriptStep, ...]
    answers: tuple[Answer, ...] = ()
    persona: str = ""
    goal: str = ""
    max_turns: int = USUAL_TURNS
    # Empty for the usual caller's.
    caller_voice: str = ""
    speed: float = 1
    dictation_pause_ms: int = 0
    condition: LineCondition = LineCondition()
    # Which of a suite's callers this is, and which of that caller's calls. Noise and loss are seeded by the second.
    caller_name: str = ""
    repetition: int = 0
    checks: Checks = Field(default_factory=Checks)
    # Whose recorded voice it plays, so that deleting them can find every call and run that holds a copy.
    contact_id: int | None = None

    @property
    def listens(self) -> bool:
        return bool(self.answers or self.goal)

    @property
    def likely_turns(self) -> int:
        """Each answer may be read back and confirmed. There is no telling how soon a goal is met."""
        return len(self.steps) + (self.max_turns if self.goal else min(self.max_turns, 2 * len(self.answers)))
