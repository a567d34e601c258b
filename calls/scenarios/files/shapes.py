"""What a scenario or suite file may hold. The JSON Schema and the rows' limits derive from this."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Self

from django.utils.text import slugify
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from calls.checks.kinds import Checks, Limits, StepChecks
from calls.scenarios.script import SPOKEN_ACTIONS, USUAL_TURNS, Action, Answer, LineCondition, Script, ScriptStep
from voicelab.frozen import Frozen
from voicelab.modelserver.catalog import VOICES

NAME_CHARS, DESCRIPTION_CHARS, SPEECH_CHARS, PROMPT_CHARS = 80, 300, 500, 2000
MOST_STEPS, MOST_ANSWERS, MOST_TURNS = 200, 50, 100
MOST_SCENARIOS, MOST_CALLERS, MOST_REPEATS = 200, 50, 100
LONGEST_WAIT_MS, LONGEST_DICTATION_PAUSE_MS = 120_000, 3000
SPEEDS, NOISE_DB, ECHO_DB, LOSS_PERCENT = (0.5, 2), (0, 60), (-60, 0), (0, 50)
KEYS = r"[0-9*#]+"
PERSONA_HELP = "Who the caller is, for the chat model that pursues the goal."
GOAL_HELP = "What the caller wants. With a capable chat server, a model speaks for the caller after the steps."
TURNS_HELP = "The caller hangs up after answering this many times."

# Gives a recording's new name from its present one.
Rename = Callable[[str], str]


def _slug(name: str) -> str:
    if not (slug := name if re.fullmatch(r"[-\w]+", name, re.ASCII) else slugify(name)):
        raise ValueError("Give a name with letters from a to z, digits and hyphens")
    return slug[:NAME_CHARS]


def _known_voice(name: str) -> str:
    if name not in VOICES:
        raise ValueError(f"There is no voice named {name!r}. Choose from: {', '.join(VOICES)}")
    return name


def _speakable(text: str) -> str:
    if not any(map(str.isalnum, text)):
        raise ValueError("Give the words to say")
    return text


def _within(limits: tuple[float, float], description: str, default: float | None = None) -> Any:
    return Field(default, ge=limits[0], le=limits[1], description=description)


Name = Annotated[str, Field(max_length=NAME_CHARS), AfterValidator(_slug)]
# An editor reads 007 as a number and `true` as a truth value. The Lab says both as they are written.
Speech = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=SPEECH_CHARS),
    BeforeValidator(lambda text: text, json_schema_input_type=str | float | bool),
]
Answers = Annotated[
    dict[Annotated[str, Field(min_length=1, max_length=SPEECH_CHARS)], Annotated[Speech, AfterValidator(_speakable)]],
    Field(max_length=MOST_ANSWERS),
]
VoiceName = Annotated[str, AfterValidator(_known_voice), Field(json_schema_extra={"enum": [*VOICES]})]


class CallerShape(Frozen):
    voice: VoiceName | None = None
    speed: float | None = _within(SPEEDS, "A multiple of the voice's pace. Recordings keep their own.")
    dictation_pause_ms: int | None = _within((0, LONGEST_DICTATION_PAUSE_MS), "Between groups of digits or letters.")
    phone_band: bool = Field(False, description="Sounds like a phone line.")
    noise: str = Field("", description="A recording to loop behind the caller, by default 15 dB down.")
    noise_snr_db: float | None = _within(NOISE_DB, "How far the noise is under the caller. Pink noise without `noise`.")
    echo_db: float | None = _within(ECHO_DB, "The agent returns on the caller's side at this level, 200 ms late.")
    packet_loss_percent: float = _within(LOSS_PERCENT, "The share of the caller's frames that are lost.", 0)

    def renamed(self, rename: Rename) -> Self:
        return self.model_copy(update={"noise": self.noise and rename(self.noise)})

    def applied_to(self, script: Script) -> Script:
        """What this caller does not set stays as it is."""
        given = self.model_dump(exclude_defaults=True, exclude={"name"})
        line = {name: given.pop(name) for name in LineCondition.model_fields if name in given}
        voice = given.pop("voice", script.caller_voice)
        condition = script.condition.model_copy(update=line)
        return script.model_copy(update={**given, "caller_voice": voice, "condition": condition})


class NamedCaller(CallerShape):
    name: str = Field("", max_length=NAME_CHARS, description="For the results. Without it, its settings are its name.")

    @property
    def label(self) -> str:
        given = self.model_dump(exclude_defaults=True)
        words = (
            key if key in ("noise", "phone_band") else value if key == "voice" else f"{key} {value:g}"
            for key, value in given.items()
        )
        return self.name or ", ".join(words) or "usual caller"


class _StepAction(Frozen):
    say: Speech | None = Field(None, description="Said once the agent has finished.")
    cut_in: Speech | None = Field(None, description="Said over the agent, `after_ms` into its reply.")
    backchannel: Speech | None = Field(None, description="Murmured `after_ms` into the agent's reply.")
    go_on: Speech | None = Field(None, description="Said `after_ms` after the last step, whatever the agent does.")
    press: Speech | None = Field(None, description="Keys to press: digits, * and #.")
    stay_silent: bool | None = Field(None, description="Say nothing for `after_ms`, once the agent has finished.")
    recording: str = Field("", description="A file of up to 20 MB and 2 minutes, played in place of the words.")
    after_ms: int = _within((0, LONGEST_WAIT_MS), "How long to wait first.", 0)


class StepShape(StepChecks, _StepAction):
    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if len(self._actions) > 1:
            raise ValueError(f"A step does one thing, not {' and '.join(self._actions)}. Begin each with “- ”")
        if not (self._actions or self.recording):
            raise ValueError(f"A step needs one of: {', '.join(Action.values)}")
        if self.action == Action.PRESS and not re.fullmatch(KEYS, self.text):
            raise ValueError("Keys are the digits, * and #. Put them in quotes")
        if self.action in SPOKEN_ACTIONS and not (self.text or self.recording):
            raise ValueError("Give the words to say, or a recording")
        return self

    @property
    def _actions(self) -> list[Action]:
        return [action for action in Action if getattr(self, action) not in (None, False)]

    @property
    def action(self) -> Action:
        return next(iter(self._actions), Action.SAY)

    @property
    def text(self) -> str:
        return "" if self.action == Action.STAY_SILENT else getattr(self, self.action) or ""

    def script(self) -> ScriptStep:
        timing = {"recording": self.recording, "after_ms": self.after_ms}
        return ScriptStep.model_validate(
            {"action": self.action, "text": self.text, "checks": StepChecks.of(self), **timing}
        )


Step = Annotated[
    StepShape,
    BeforeValidator(
        lambda step: {"say": step} if isinstance(step, str) else step, json_schema_input_type=StepShape | Speech
    ),
]


class _ScenarioCaller(Frozen):
    name: Name = Field("", description="The file's own name, if left out.")
    description: str = Field("", max_length=DESCRIPTION_CHARS, description="Shown beside its name.")
    caller: CallerShape = Field(default_factory=CallerShape, description="How the caller sounds.")
    steps: tuple[Step, ...] = Field((), max_length=MOST_STEPS, description="What the caller does first, in order.")
    answers: Answers = Field(
        default_factory=dict, description="After the steps: what the agent may ask for, and the answer to each."
    )
    persona: str = Field("", max_length=PROMPT_CHARS, description=PERSONA_HELP)
    goal: str = Field("", max_length=PROMPT_CHARS, description=GOAL_HELP)
    max_turns: int = _within((1, MOST_TURNS), TURNS_HELP, USUAL_TURNS)


class ScenarioShape(Checks, _ScenarioCaller):
    @model_validator(mode="after")
    def _has_something_to_say(self) -> Self:
        if self.persona and not self.goal:
            raise ValueError("A persona needs a goal too")
        if not (self.steps or self.answers or self.goal):
            raise ValueError("A scenario needs steps, answers or a goal, and a suite needs scenarios")
        return self

    def renamed(self, rename: Rename) -> Self:
        steps = (
            step.model_copy(update={"recording": step.recording and rename(step.recording)}) for step in self.steps
        )
        return self.model_copy(update={"caller": self.caller.renamed(rename), "steps": tuple(steps)})

    def script(self) -> Script:
        """Its recordings must have the storage's names."""
        script = Script(
            name=self.name,
            steps=tuple(step.script() for step in self.steps),
            answers=tuple(Answer(topic=topic, text=text) for topic, text in self.answers.items()),
            persona=self.persona,
            goal=self.goal,
            max_turns=self.max_turns,
            checks=Checks.of(self),
        )
        return self.caller.applied_to(script)


class Thresholds(Limits):
    """A suite's limits, which join the checks of each of its scenarios."""

    min_score: int | None = Field(90, ge=0, le=100)


class SuiteShape(Frozen):
    name: Name = Field("", description="The file's own name, if left out.")
    scenarios: tuple[str, ...] = Field(
        min_length=1, max_length=MOST_SCENARIOS, description="Files, folders, or names of stored or shipped scenarios."
    )
    callers: tuple[NamedCaller, ...] = Field(
        (), max_length=MOST_CALLERS, description="Each scenario is called by each of these."
    )
    repeat: int = _within((1, MOST_REPEATS), "How often each caller calls each scenario.", 1)
    limits: Thresholds = Field(default_factory=Thresholds, description="For each call. A scenario's own limits win.")
    agent: str = Field("", description="A saved agent's name, or an address. Empty for the Lab's own engine.")
    line: str = Field("", description="The number of the line whose profile answers.")
    every_hours: int | None = Field(None, ge=1, le=32767, description="Once imported, it runs on this schedule.")
    max_cost: float = Field(0, ge=0, description="Dollars for each run on a paid engine.")

    def renamed(self, rename: Rename) -> Self:
        return self.model_copy(update={"callers": tuple(caller.renamed(rename) for caller in self.callers)})
