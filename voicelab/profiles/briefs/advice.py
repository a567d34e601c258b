"""Warnings about a brief: what an operator would want to know before placing a call with it. Pure."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from voicelab.directory.language_names import LANGUAGE_NAMES
from voicelab.profiles.briefs.instructions import Instructions
from voicelab.profiles.briefs.resolution import Resolved, unsupported_settings
from voicelab.profiles.controls import BEHAVIOUR_TEXTS, CONTROLS, ENGINE_NAMES, budget_key
from voicelab.profiles.sources import DRAFT

_LANGUAGE = "|".join(map(re.escape, LANGUAGE_NAMES.values()))
_LANGUAGE_RULE = re.compile(
    rf"\b(?:(?:speak|talk|reply|respond|answer|converse|continue|greet|switch|stick)\w*\b[^.!?\n]{{0,40}}?\b(?:in|to) "
    rf"|(?:speaks?|use) (?:only )?)(?:{_LANGUAGE})\b"
    r"|\b(?:same|another|other|their|caller['’]s|customer['’]s|user['’]s|switch|change) languages?\b",
    re.IGNORECASE,
)
_QUOTED_PHRASE = re.compile(r"""["“„«]([^"“”«»\n]{1,200})["”“»]|(?<!\w)['‘]((?:[^'‘’\n]|\b['’]\b){1,200})['’](?!\w)""")


@dataclass(frozen=True)
class Advice:
    code: str
    # The control to look at, or "".
    key: str
    message: str


def advise(settings: Mapping[str, Resolved], instructions: Instructions, limit_chars: int) -> Iterator[Advice]:
    engine = ENGINE_NAMES[str(settings["engine"].value)]
    for key, reason in unsupported_settings(settings).items():
        yield Advice("unsupported", key, f"{CONTROLS[key].label} is set, but has no effect on {engine}. {reason}")

    for part in instructions.blocks:
        if part.dropped_chars:
            key = budget_key(part.name) if budget_key(part.name) in CONTROLS else ""
            yield Advice(
                "cut",
                key,
                f"The {part.name.replace('_', ' ')} block is over its budget of {part.budget:,} characters: "
                f"{part.dropped_chars:,} are dropped, starting at “{part.dropped[:60]}”.",
            )

    if (total_chars := len(instructions.text)) > limit_chars:
        yield Advice(
            "long_instructions",
            "instructions",
            f"The instructions run to {total_chars:,} characters, past the target of {limit_chars:,}. "
            "Nothing is cut for this, but a hosted model's first token will come later.",
        )

    for control in BEHAVIOUR_TEXTS:
        yield from _advise_on_text(control.key, str(settings[control.key].value))


def carried_over(settings: Mapping[str, Resolved]) -> Iterator[Advice]:
    """For a draft that changes the engine: each engine has names of its own for models and voices."""
    for key in ("model", "voice"):
        if settings[key].value and settings[key].source != DRAFT:
            engine = ENGINE_NAMES[str(settings["engine"].value)]
            message = f"The {key} “{settings[key].value}” was chosen for another engine. Set one that {engine} has."
            yield Advice("other_engine", key, message)


def _advise_on_text(key: str, text: str) -> Iterator[Advice]:
    label = CONTROLS[key].label
    if rule := _LANGUAGE_RULE.search(text):
        yield Advice(
            "language_rule",
            key,
            f"{label} has a language rule (“{rule[0]}”). The language plan already gives one, and the two may "
            "disagree. To hold a line to one language, pin it.",
        )
    quoted = (match[1] or match[2] for match in _QUOTED_PHRASE.finditer(text))
    if phrase := next((phrase for phrase in quoted if len(phrase.split()) > 1), None):
        yield Advice(
            "sample_phrase",
            key,
            f"{label} quotes a sample phrase (“{phrase[:60]}”). Models read such phrases aloud, word for word and "
            "often. Describe what to say instead.",
        )
