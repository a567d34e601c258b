"""The controls that only ever become words in the instructions: behaviour texts, steering, and their budgets."""

from voicelab.profiles.controls.control import Control, Group, Kind, Support, everywhere, on, steering
from voicelab.profiles.controls.values import Between, OneOf, Text

MAX_TEXT_CHARS = 20_000

_STEERED = on(
    cascade=steering("Shapes the words only: the speech model decides how they sound."),
    openai=steering(),
    gemini=steering(),
)


def _behaviour(key: str, label: str, help_text: str, default: str = "") -> Control:
    allowed = Text(MAX_TEXT_CHARS, multiline=True)
    return Control(key, label, Group.BEHAVIOUR, default, allowed, help_text, everywhere(Support(Kind.TEXT)))


def _steering(key: str, help_text: str, **lines: str) -> Control:
    return Control(key, key.capitalize(), Group.STYLE, "", OneOf(("", *lines)), help_text, _STEERED, line=lines)


def budget_key(block: str) -> str:
    return f"{block}_budget_chars"


def _budget(block: str, default: int) -> Control:
    return Control(
        key=budget_key(block),
        label=f"{block.capitalize()} budget",
        group=Group.BUDGETS,
        default=default,
        allowed=Between(0, MAX_TEXT_CHARS, "characters", slider_step=100),
        help=f"The {block} block is cut at the last sentence that fits.",
        support=everywhere(Support(Kind.BUDGET)),
    )


BEHAVIOUR_TEXTS = (
    _behaviour("persona", "Persona", "Who the agent is.", "You are a helpful assistant answering a phone call."),
    _behaviour(
        "instructions",
        "Instructions",
        "How the agent should answer.",
        "Answer in one or two short spoken sentences, using the facts given. If you do not know, say so.",
    ),
    _behaviour("guardrails", "Guardrails", "What the agent must not do or promise."),
    _behaviour("goal", "Goal", "What the call should achieve. Usually set for a purpose."),
)

STEERING = (
    _steering(
        "energy",
        "How lively the agent is.",
        low="Keep your energy calm and low.",
        medium="Keep your energy steady and attentive.",
        high="Sound lively and energetic.",
    ),
    _steering(
        "warmth",
        "How personal the agent is.",
        reserved="Be polite and reserved.",
        friendly="Be friendly.",
        warm="Be warm and caring.",
    ),
    _steering(
        "emotion",
        "The feeling behind the words.",
        neutral="Keep an even, neutral tone.",
        cheerful="Sound cheerful.",
        empathetic="Show that you understand how the caller feels.",
        confident="Sound confident.",
        serious="Keep a serious tone.",
    ),
    _steering(
        "pauses",
        "How often the agent pauses. Exact lengths cannot be set.",
        few="Speak fluently, with few pauses.",
        natural="Pause briefly between ideas.",
        many="Use short sentences, and pause after each one.",
    ),
    _steering(
        "fillers",
        "Hesitation words in the agent's own turn.",
        none="Use no filler words.",
        occasional="Use a filler word now and then.",
        frequent="Use filler words freely, as in casual talk.",
    ),
    _steering(
        "formality",
        "The register of the wording.",
        casual="Use casual, everyday words.",
        plain="Use plain, polite words.",
        formal="Use formal, courteous wording.",
    ),
    Control(
        key="accent",
        label="Accent",
        group=Group.STYLE,
        default="",
        allowed=Text(80),
        help="A regional way of speaking, such as Indian English.",
        support=_STEERED,
        line="Speak with this accent: {}.",
    ),
    Control(
        key="pronunciation",
        label="Pronunciation",
        group=Group.STYLE,
        default="",
        allowed=Text(400),
        help="Names and how to say them, such as: Siobhan as shiv-AWN.",
        support=_STEERED,
        line="Pronounce these as shown: {}.",
    ),
)

HUMAN_PROFILE = Control(
    key="human_profile",
    label="Human voice profile",
    group=Group.STYLE,
    default="",
    allowed=Text(80),
    help="A named preset of steering. A style control that a layer sets replaces the preset's line.",
    support=_STEERED,
)

BUDGETS = (
    _budget("persona", 600),
    _budget("instructions", 4000),
    _budget("guardrails", 1000),
    _budget("goal", 600),
    _budget("style", 1300),
)
