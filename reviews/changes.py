"""Turns what a rule would like to try into the one change that this call's engine or platform can take."""

from collections.abc import Iterable
from dataclasses import dataclass

from calls.snapshot import SettingValue, Snapshot
from reviews.platforms import COUNTERPARTS
from reviews.report import Change
from voicelab.profiles.controls import CONTROLS, ENGINE_NAMES, Group, Kind

# What each control costs when it is lowered, and when it is raised.
SIDE_EFFECTS = {
    "end_silence_ms": (
        "A caller who pauses mid-sentence is more likely to be cut off.",
        "Every reply starts that much later.",
    ),
    "interrupt_min_ms": (
        "A long “okay” or a cough is more likely to stop the voice.",
        "The voice talks over a real interruption for that much longer.",
    ),
    "interrupt_min_words": (
        "A backchannel such as “okay, sure” is more likely to stop the voice.",
        "A one-word “stop” may no longer interrupt, and the voice waits for a transcript before it yields.",
    ),
    "interrupt_sensitivity": (
        "A quiet caller is more likely to go unheard.",
        "Background voices and noise are more likely to be taken for the caller.",
    ),
    "interruptions_enabled": ("Callers can no longer cut in.", "Noise on the line can now stop the voice."),
    "noise_cancellation": ("Noise reaches the speech detector.", "A very quiet caller may be filtered out too."),
    "early_start": ("Replies start later.", "Work is thrown away whenever a caller goes on after a pause."),
    "clause_chunking": ("Replies start later.", "Intonation across clauses is a little less natural."),
    "early_end_of_turn": (
        "Every reply waits out the whole silence window.",
        "A caller who adds to a finished-sounding question may be cut off.",
    ),
    "turn_facts": ("Replies draw on less of the knowledge base.", "Each fact adds to the model's time."),
    "idle_hangup_s": ("A caller who steps away briefly is hung up on.", "Silent calls are paid for longer."),
    "greeting": ("The caller must speak first.", "A caller who speaks at once talks over the greeting."),
    "language": ("The voice may drift between languages.", "The voice no longer follows the caller's language."),
}
STEERING_EFFECT = "A model follows instructions only approximately, and this line adds {chars} characters."


@dataclass(frozen=True)
class Move:
    """Set a control to a value, provided that this takes it in the direction meant."""

    key: str
    to: SettingValue
    raises: bool
    side_effect: str = ""


@dataclass(frozen=True)
class Steer:
    """Add a line to the instructions."""

    line: str


def lower(key: str, to: SettingValue, side_effect: str = "") -> Move:
    return Move(key, to, raises=False, side_effect=side_effect)


def lift(key: str, to: SettingValue) -> Move:
    return Move(key, to, raises=True)


def first_change(snapshot: Snapshot, options: Iterable[Move | Steer]) -> Change | None:
    for option in options:
        change = _steered(snapshot, option) if isinstance(option, Steer) else _moved(snapshot, option)
        if change:
            return change
    return None


def _available(snapshot: Snapshot, key: str) -> bool:
    if snapshot.platform in COUNTERPARTS:
        return key in COUNTERPARTS[snapshot.platform]
    if snapshot.engine in ENGINE_NAMES:
        return CONTROLS[key].kind_on(snapshot.engine) is not Kind.UNSUPPORTED
    # Someone else's agent has turn-taking and a prompt, but not the cascade's own switches.
    return CONTROLS[key].group is not Group.LATENCY


def _moved(snapshot: Snapshot, move: Move) -> Change | None:
    present = snapshot.value(move.key)
    if not _available(snapshot, move.key) or not _goes_the_way_meant(present, move):
        return None
    side_effect = move.side_effect or SIDE_EFFECTS[move.key][move.raises]
    if snapshot.platform not in COUNTERPARTS:
        return Change(key=move.key, present=present, to=move.to, side_effect=side_effect)
    counterpart = COUNTERPARTS[snapshot.platform][move.key]
    if present is None or counterpart.scale is None:
        theirs, to = None, counterpart.raised if move.raises else counterpart.lowered
    else:
        theirs, to = counterpart.convert(present), counterpart.convert(move.to)
    if to is None or to == theirs:
        return None
    return Change(key=counterpart.name, present=theirs, to=to, side_effect=side_effect, platform=snapshot.platform)


def _goes_the_way_meant(present: SettingValue | None, move: Move) -> bool:
    if present is None or isinstance(present, str) or isinstance(move.to, str):
        return present != move.to
    return move.to > present if move.raises else move.to < present


def _steered(snapshot: Snapshot, steer: Steer) -> Change | None:
    present = snapshot.value("instructions")
    if not _available(snapshot, "instructions") or steer.line in str(present):
        return None
    platform = snapshot.platform if snapshot.platform in COUNTERPARTS else None
    return Change(
        key=COUNTERPARTS[platform]["instructions"].name if platform else "instructions",
        present=present,
        to=with_line(present, steer.line),
        side_effect=STEERING_EFFECT.format(chars=len(steer.line)),
        platform=platform,
        added_line=steer.line,
    )


def with_line(text: SettingValue | None, line: str) -> str:
    """The line goes first, since a text over its budget is cut from the end."""
    if not text:
        return line
    return str(text) if line in str(text) else f"{line}\n{text}"
