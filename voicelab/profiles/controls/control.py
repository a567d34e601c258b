"""What a control is, and what it is on each engine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from voicelab.profiles.controls.values import Allowed, Value


class EngineKind(StrEnum):
    CASCADE = "cascade"
    OPENAI_REALTIME = "openai_realtime"
    GEMINI_LIVE = "gemini_live"


ENGINE_NAMES: dict[str, str] = {
    EngineKind.CASCADE: "Cascade",
    EngineKind.OPENAI_REALTIME: "OpenAI Realtime",
    EngineKind.GEMINI_LIVE: "Gemini Live",
}


class Kind(StrEnum):
    ENGINE = "engine"
    STEERING = "steering"
    TEXT = "text"
    BUDGET = "budget"
    UNSUPPORTED = "unsupported"


KIND_MEANINGS = {
    Kind.ENGINE: "A parameter that the call is started with.",
    Kind.STEERING: "A line of instruction, followed approximately and paid for in characters.",
    Kind.TEXT: "Your own words, placed in the instructions.",
    Kind.BUDGET: "The most characters that a block of the instructions may take.",
    Kind.UNSUPPORTED: "The engine cannot do this. Setting it has no effect, and the call's record says so.",
}


class Group(StrEnum):
    """In the order that the editor shows them."""

    TURNS = "Turn-taking"
    BEHAVIOUR = "Behaviour"
    STYLE = "Style"
    ENGINE = "Engine and voice"
    TIMERS = "Hang-up timers"
    LATENCY = "Latency"
    BUDGETS = "Budgets"


@dataclass(frozen=True)
class Support:
    """How one engine treats a control. For an unsupported control, `note` is the reason."""

    kind: Kind
    note: str = ""
    lab_enforced: bool = False


@dataclass(frozen=True)
class Control:
    key: str
    label: str
    group: Group
    default: Value
    allowed: Allowed
    help: str
    support: Mapping[str, Support]
    engine_defaults: Mapping[str, Value] = field(default_factory=dict)
    # The instruction that steering adds: a template for any value, or a line for each option.
    line: str | Mapping[str, str] = ""

    def default_on(self, engine: str) -> Value:
        return self.engine_defaults.get(engine, self.default)

    def kind_on(self, engine: str) -> Kind:
        return self.support[engine].kind

    def steering_line(self, value: Value, engine: str) -> str:
        """The line that this value adds to the instructions; "" where it is a parameter or asks for nothing."""
        neutral = value == "" or (not isinstance(value, str) and value == self.default)
        if neutral or not self.line or self.kind_on(engine) is not Kind.STEERING:
            return ""
        return self.line.format(value) if isinstance(self.line, str) else self.line[str(value)]


def parameter(note: str = "") -> Support:
    return Support(Kind.ENGINE, note)


def enforced(note: str = "") -> Support:
    """A parameter that the Lab applies itself, rather than passing it to a model or vendor."""
    return Support(Kind.ENGINE, note, lab_enforced=True)


def steering(note: str = "") -> Support:
    return Support(Kind.STEERING, note)


def unsupported(reason: str) -> Support:
    return Support(Kind.UNSUPPORTED, reason)


def on(*, cascade: Support, openai: Support, gemini: Support) -> dict[str, Support]:
    return {EngineKind.CASCADE: cascade, EngineKind.OPENAI_REALTIME: openai, EngineKind.GEMINI_LIVE: gemini}


def everywhere(support: Support) -> dict[str, Support]:
    return on(cascade=support, openai=support, gemini=support)
