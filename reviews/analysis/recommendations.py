"""Turns what a rule would like to try into the one change that this call's engine or platform can take."""

from collections.abc import Iterable
from dataclasses import dataclass

from calls.record.snapshot import SettingValue, Snapshot
from reviews.analysis.platforms import platform_of
from reviews.report import Recommendation
from voicelab.profiles.controls import CONTROLS, ENGINE_NAMES, Group, Kind
from voicelab.profiles.controls.platforms import Platform, PlatformSetting
from voicelab.profiles.sources import BUILTIN

# What each control costs when it is lowered, and when it is raised.
SIDE_EFFECTS = {
    "end_silence_ms": (
        "A caller who pauses mid-sentence is more likely to be cut off.",
        "Every reply starts that much later.",
    ),
    "unfinished_silence_ms": (
        "A caller who hesitates or dictates a number is more likely to be cut off.",
        "A finished turn that sounds unfinished waits that much longer.",
    ),
    "interrupt_min_ms": (
        "A long “okay” or a cough is more likely to stop the agent.",
        "The agent talks over a real interruption for that much longer.",
    ),
    "interrupt_min_words": (
        "A backchannel such as “okay, sure” is more likely to stop the agent.",
        "A one-word “stop” may no longer interrupt, and the agent waits for a transcript before it yields.",
    ),
    "interrupt_sensitivity": (
        "A quiet caller is more likely to go unheard.",
        "Background voices and noise are more likely to be taken for the caller.",
    ),
    "interruptions_enabled": ("Callers can no longer cut in.", "Noise on the line can now stop the agent."),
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
    "language": ("The agent may drift between languages.", "The agent no longer follows the caller's language."),
}
STEERING_EFFECT = "A model follows instructions only approximately, and this line adds {chars} characters."
ASSUMED_DEFAULT = "The export does not give the present value, so it is taken to be the default."
# A platform's clock and its setting never agree exactly.
WINDOW_SLACK_S = 0.25
LEAST_SAVING_S = 0.2


@dataclass(frozen=True)
class Adjustment:
    """Set a control to a value, provided that this takes it in the direction meant."""

    key: str
    to: SettingValue
    raises: bool
    side_effect: str = ""
    # How long a silence window held the reply, at most. It tells which of a platform's windows that was.
    held_s: float | None = None


@dataclass(frozen=True)
class Steer:
    """Add a line to the instructions."""

    line: str


def lower(key: str, to: SettingValue, side_effect: str = "") -> Adjustment:
    return Adjustment(key, to, raises=False, side_effect=side_effect)


def lift(key: str, to: SettingValue) -> Adjustment:
    return Adjustment(key, to, raises=True)


def first_change(snapshot: Snapshot, options: Iterable[Adjustment | Steer]) -> Recommendation | None:
    for option in options:
        change = _steered(snapshot, option) if isinstance(option, Steer) else _moved(snapshot, option)
        if change:
            return change
    return None


def _available(snapshot: Snapshot, key: str) -> bool:
    if snapshot.engine in ENGINE_NAMES:
        return CONTROLS[key].kind_on(snapshot.engine) is not Kind.UNSUPPORTED
    # Someone else's agent has turn-taking and a prompt, but not the cascade's own switches.
    return CONTROLS[key].group is not Group.LATENCY


def _moved(snapshot: Snapshot, move: Adjustment) -> Recommendation | None:
    if platform := platform_of(snapshot):
        return _moved_on(platform, snapshot, move)
    present = snapshot.value(move.key)
    if not _available(snapshot, move.key) or not _goes_the_way_meant(present, move.to, raises=move.raises):
        return None
    return Recommendation(key=move.key, present=present, to=move.to, side_effect=_side_effect(move))


def _side_effect(move: Adjustment) -> str:
    return move.side_effect or SIDE_EFFECTS[move.key][move.raises]


def _goes_the_way_meant(present: SettingValue | None, to: SettingValue, *, raises: bool) -> bool:
    if present is None or isinstance(present, str) or isinstance(to, str):
        return present != to
    return to > present if raises else to < present


def _moved_on(platform: Platform, snapshot: Snapshot, move: Adjustment) -> Recommendation | None:
    """An unknown value is most likely the default, so what is offered must improve on that too."""
    settings = [setting for setting in platform.standing_for(move.key) if platform.applies(setting, snapshot)]
    setting = _setting_meant(settings, snapshot, move)
    if setting is None:
        return None
    likely = setting.likely_value_in(snapshot)
    to = _next_step(setting, likely, move) if setting.steps else _converted(setting, settings, snapshot, move)
    if to is None:
        return None
    kept = snapshot.settings.get(setting.snapshot_key)
    remarks = (_side_effect(move), setting.note, ASSUMED_DEFAULT if kept and kept.source == BUILTIN else "")
    return Recommendation(
        key=setting.name,
        present=setting.value_in(snapshot),
        to=to,
        side_effect=" ".join(filter(None, remarks)),
        platform=platform.key,
    )


def _setting_meant(settings: list[PlatformSetting], snapshot: Snapshot, move: Adjustment) -> PlatformSetting | None:
    """Of a platform's windows, the one that held the reply, or else the one that holds every reply."""
    if (held_s := move.held_s) is None or len(settings) < 2:
        return next((setting for setting in settings if setting.least_for_unfinished is None), None)
    lengths_s = {setting: float(setting.likely_value_in(snapshot) or 0) for setting in settings}
    possible = [setting for setting in settings if lengths_s[setting] <= held_s + WINDOW_SLACK_S]
    return min(possible, key=lambda setting: abs(lengths_s[setting] - held_s), default=None)


def _next_step(setting: PlatformSetting, likely: SettingValue | None, move: Adjustment) -> SettingValue | None:
    steps = setting.steps if move.raises else setting.steps[::-1]
    if likely in steps:
        return next(iter(steps[steps.index(likely) + 1 :]), None)
    upwards = _goes_the_way_meant(steps[0], steps[-1], raises=True)
    return next((step for step in steps if _goes_the_way_meant(likely, step, raises=upwards)), None)


def _converted(
    setting: PlatformSetting, siblings: list[PlatformSetting], snapshot: Snapshot, move: Adjustment
) -> SettingValue | None:
    try:
        to = setting.from_control(move.to)
    except ValueError:
        # The nearest value that the platform takes would not do what the move is for.
        return None
    if setting.least_for_unfinished is not None:
        others_s = (float(other.likely_value_in(snapshot) or 0) for other in siblings if other is not setting)
        to = max(float(to), setting.least_for_unfinished, *others_s)
    likely = setting.likely_value_in(snapshot)
    if move.held_s is not None and round(float(likely or 0) - float(to), 3) < LEAST_SAVING_S:
        return None
    return to if _goes_the_way_meant(likely, to, raises=move.raises) else None


def _steered(snapshot: Snapshot, steer: Steer) -> Recommendation | None:
    present, platform = snapshot.value("instructions"), platform_of(snapshot)
    if not _available(snapshot, "instructions") or steer.line in str(present):
        return None
    return Recommendation(
        key=platform.standing_for("instructions")[0].name if platform else "instructions",
        present=present,
        to=with_line(present, steer.line),
        side_effect=STEERING_EFFECT.format(chars=len(steer.line)),
        platform=snapshot.platform if platform else None,
        added_line=steer.line,
    )


def with_line(text: SettingValue | None, line: str) -> str:
    """The line goes first, since a text over its budget is cut from the end."""
    if not text:
        return line
    return str(text) if line in str(text) else f"{line}\n{text}"
