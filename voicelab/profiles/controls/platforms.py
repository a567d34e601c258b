"""Each platform's settings, declared once: their names, units, ranges and defaults, and the controls they stand for.

They follow vapi-server-sdk 3.0, retell-sdk 6.2, elevenlabs 2.86, livekit-agents 1.9 and pipecat-ai 1.19.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from voicelab.profiles.controls.values import Allowed, Between, Flag, OneOf, Text, Value

SECONDS_PER_MS = 0.001


class HasSettings(Protocol):
    """A call's snapshot."""

    def value(self, key: str) -> Value | None: ...


@dataclass(frozen=True)
class PlatformSetting:
    name: str
    # Its range and its unit.
    allowed: Allowed
    # None where the platform documents none.
    default: Value | None
    # The Lab's control that it stands for. Of several that stand for one, the first is the nearest.
    control: str | None = None
    # The platform's units in one of the control's; None where the two scales are unrelated.
    scale: float | None = None
    # For an unrelated scale: sound values, in the order in which the control rises.
    steps: tuple[Value, ...] = ()
    # Whether it means just what the control means, so that a snapshot keeps it under the control's name.
    same_as_control: bool = False
    # Set on a window that holds only turns that sound unfinished: the least that still leaves room for a pause.
    least_for_unfinished: float | None = None
    # The platform ignores it while any of these is set.
    overridden_by: tuple[str, ...] = ()
    # Where an export keeps it, if not under its name.
    exported_as: str = ""
    # When it applies, if not always.
    note: str = ""

    def from_control(self, value: Value) -> Value:
        """Raises ValueError for a value that the platform would refuse."""
        if self.scale is not None and not isinstance(value, bool | str):
            value = round(value * self.scale, 3)
        return self.allowed.check(value)

    def to_control(self, value: Value) -> Value:
        return value if self.scale is None or isinstance(value, bool | str) else round(value / self.scale)

    @property
    def snapshot_key(self) -> str:
        return self.control if self.control and self.same_as_control else self.name

    def as_kept(self, value: Value) -> tuple[str, Value]:
        """The key and the value under which a snapshot keeps one of the platform's own values."""
        return self.snapshot_key, self.to_control(value) if self.same_as_control else value

    def value_in(self, snapshot: HasSettings) -> Value | None:
        """In the platform's own units; None if unknown."""
        value = snapshot.value(self.snapshot_key)
        if value is None or not self.same_as_control:
            return value
        with suppress(ValueError):
            return self.from_control(value)
        return None

    def likely_value_in(self, snapshot: HasSettings) -> Value | None:
        value = self.value_in(snapshot)
        return self.default if value is None else value


@dataclass(frozen=True)
class Platform:
    key: str
    name: str
    settings: tuple[PlatformSetting, ...]
    # Where to look when no setting can be named: for a wait, an ignored interruption and a false stop.
    on_waits: str
    on_ignoring: str
    on_false_stops: str
    # The setting that holds back every reply, however soon it is ready.
    wait_floor: str | None = None

    def setting(self, name: str) -> PlatformSetting:
        return next(setting for setting in self.settings if setting.name == name)

    def standing_for(self, key: str) -> list[PlatformSetting]:
        """`key` is a control, or one of the platform's own names."""
        return [setting for setting in self.settings if key in (setting.control, setting.name)]

    def applies(self, setting: PlatformSetting, snapshot: HasSettings) -> bool:
        return not any(self.setting(name).value_in(snapshot) for name in setting.overridden_by)

    @property
    def parameters(self) -> list[PlatformSetting]:
        """All but its prompt."""
        return [setting for setting in self.settings if setting.control != "instructions"]

    def translate(self, key: str, value: Value) -> dict[PlatformSetting, Value]:
        """A control or one of its own settings, in its own units. The ValueError says why it cannot take it."""
        settings = self.standing_for(key)
        if own := next((setting for setting in settings if setting.name == key), None):
            return {own: value}
        if not settings:
            raise ValueError(f"{self.name} has no such setting that the Lab can send.")
        if settings[0].steps:
            raise ValueError(f"{self.name} has {settings[0].name} for this, on another scale. Set that instead.")
        meant = [setting for setting in settings if setting.same_as_control] or settings
        try:
            return {setting: setting.from_control(value) for setting in meant}
        except ValueError:
            raise ValueError(f"In {self.name}, {meant[0].name} is {meant[0].allowed.describe()}.") from None

    def own_settings(self, settings: Mapping[str, object]) -> dict[str, Value]:
        """These settings under its own names, which win over the controls. What it cannot take is left out."""
        own: dict[str, Value] = {}
        names = {setting.name for setting in self.settings}
        for key, value in sorted(settings.items(), key=lambda entry: entry[0] in names):
            if isinstance(value, Value):
                with suppress(ValueError):
                    own |= {setting.name: item for setting, item in self.translate(key, value).items()}
        return own


def _seconds(most: float = 60) -> Between:
    """LiveKit and Pipecat set no upper limit, and no caller would wait out this one."""
    return Between(0, most, "s", whole=False, slider_step=0.05)


def _prompt(name: str) -> PlatformSetting:
    return PlatformSetting(name, Text(1_000_000, multiline=True), None, "instructions")


_SHARE = Between(0, 1, whole=False, slider_step=0.05)

_VAPI_ENDPOINTING = "startSpeakingPlan.transcriptionEndpointingPlan"
_VAPI_SMART = ("startSpeakingPlan.smartEndpointingPlan.provider", "startSpeakingPlan.smartEndpointingEnabled")
_VAPI_NOTE = "It applies unless smart endpointing, a custom rule or the transcriber itself ends the turn."
VAPI = Platform(
    "vapi",
    "Vapi",
    (
        PlatformSetting(
            f"{_VAPI_ENDPOINTING}.onNoPunctuationSeconds",
            _seconds(3),
            1.5,
            "end_silence_ms",
            SECONDS_PER_MS,
            least_for_unfinished=0.8,
            overridden_by=_VAPI_SMART,
            note=_VAPI_NOTE,
        ),
        PlatformSetting(
            f"{_VAPI_ENDPOINTING}.onPunctuationSeconds",
            _seconds(3),
            0.1,
            "end_silence_ms",
            SECONDS_PER_MS,
            overridden_by=_VAPI_SMART,
            note=_VAPI_NOTE,
        ),
        PlatformSetting(f"{_VAPI_ENDPOINTING}.onNumberSeconds", _seconds(3), 0.5, overridden_by=_VAPI_SMART),
        PlatformSetting(_VAPI_SMART[0], Text(100), None),
        PlatformSetting(_VAPI_SMART[1], Flag(), None),
        PlatformSetting("startSpeakingPlan.waitSeconds", _seconds(5), 0.4),
        PlatformSetting(
            "stopSpeakingPlan.voiceSeconds",
            _seconds(0.5),
            0.2,
            "interrupt_min_ms",
            SECONDS_PER_MS,
            same_as_control=True,
            overridden_by=("stopSpeakingPlan.numWords",),
        ),
        PlatformSetting(
            "stopSpeakingPlan.numWords", Between(0, 10, "words"), 0, "interrupt_min_words", 1, same_as_control=True
        ),
        _prompt("model.messages"),
    ),
    on_waits="Vapi times each turn's stages in the call's artifact.performanceMetrics; what ends a turn is in "
    "startSpeakingPlan.",
    on_ignoring="In Vapi, check stopSpeakingPlan, and firstMessageInterruptionsEnabled if it was the greeting.",
    on_false_stops="In Vapi, add the caller's words to stopSpeakingPlan.acknowledgementPhrases.",
    wait_floor="startSpeakingPlan.waitSeconds",
)

_DENOISING = ("no-denoise", "noise-cancellation", "noise-and-background-speech-cancellation")
RETELL = Platform(
    "retell",
    "Retell",
    (
        PlatformSetting("responsiveness", _SHARE, 1.0, "end_silence_ms", steps=(1.0, 0.7, 0.4)),
        PlatformSetting("stt_mode", OneOf(("fast", "accurate", "custom")), "fast"),
        PlatformSetting("custom_stt_config.endpointing_ms", Between(10, 60_000, "ms"), None),
        PlatformSetting("interruption_sensitivity", _SHARE, 1.0, "interrupt_min_ms", steps=(1.0, 0.7, 0.4)),
        PlatformSetting("denoising_mode", OneOf(_DENOISING), _DENOISING[1], "noise_cancellation", steps=_DENOISING),
        _prompt("general_prompt"),
    ),
    on_waits="Retell's defaults, a responsiveness of 1 and the fast stt_mode, are already its quickest; the call's "
    "latency object times its stages.",
    on_ignoring="Retell's default interruption_sensitivity, 1, is already its highest; check that neither the agent "
    "nor this node lowers it.",
    on_false_stops="In Retell, check interruption_sensitivity and denoising_mode.",
)

_EAGERNESS = ("eager", "normal", "patient")
ELEVENLABS = Platform(
    "elevenlabs",
    "ElevenLabs",
    (
        PlatformSetting(
            "conversation_config.turn.turn_eagerness", OneOf(_EAGERNESS), "normal", "end_silence_ms", steps=_EAGERNESS
        ),
        PlatformSetting("conversation_config.turn.speculative_turn", Flag(), None, "early_start", 1),
        PlatformSetting("conversation_config.turn.spelling_patience", OneOf(("auto", "off")), None),
        _prompt("conversation_config.agent.prompt.prompt"),
    ),
    on_waits="ElevenLabs times each reply in conversation_turn_metrics; its turn_timeout is no silence window.",
    on_ignoring="In ElevenLabs, check that interruptions are on, and that interruption_ignore_terms lacks these words.",
    on_false_stops="In ElevenLabs, add the caller's words to conversation_config.turn.interruption_ignore_terms.",
)

_NEEDS_INTERIM = "It needs a transcriber with interim results, or the agent talks on until the caller has finished."
LIVEKIT = Platform(
    "livekit",
    "LiveKit",
    (
        PlatformSetting(
            "turn_handling.endpointing.min_delay",
            _seconds(),
            0.5,
            "end_silence_ms",
            SECONDS_PER_MS,
            same_as_control=True,
            exported_as="min_endpointing_delay",
        ),
        PlatformSetting(
            "turn_handling.endpointing.max_delay",
            _seconds(),
            3.0,
            "end_silence_ms",
            SECONDS_PER_MS,
            least_for_unfinished=1.5,
            exported_as="max_endpointing_delay",
            note="It applies when the turn detector thinks that the caller will go on.",
        ),
        PlatformSetting(
            "turn_handling.interruption.enabled",
            Flag(),
            True,
            "interruptions_enabled",
            1,
            same_as_control=True,
            exported_as="allow_interruptions",
        ),
        PlatformSetting(
            "turn_handling.interruption.min_duration",
            _seconds(),
            0.5,
            "interrupt_min_ms",
            SECONDS_PER_MS,
            same_as_control=True,
            exported_as="min_interruption_duration",
        ),
        PlatformSetting(
            "turn_handling.interruption.min_words",
            Between(0, 100, "words"),
            0,
            "interrupt_min_words",
            1,
            same_as_control=True,
            exported_as="min_interruption_words",
            note=_NEEDS_INTERIM,
        ),
        PlatformSetting(
            "turn_handling.preemptive_generation.enabled",
            Flag(),
            True,
            "early_start",
            1,
            exported_as="preemptive_generation.enabled",
        ),
        _prompt("instructions"),
    ),
    on_waits="LiveKit times each message in its session report; an end_of_turn_delay equal to endpointing.max_delay "
    "means that the turn detector expected more.",
    on_ignoring="In LiveKit, check turn_handling.interruption, and whether this speech had allow_interruptions off.",
    on_false_stops="In LiveKit, turn_handling.interruption.resume_false_interruption resumes only after a sound with "
    "no words; a final transcript stops the agent unless it is shorter than min_words.",
)

PIPECAT = Platform(
    "pipecat",
    "Pipecat",
    (
        PlatformSetting(
            "SpeechTimeoutUserTurnStopStrategy.user_speech_timeout",
            _seconds(),
            0.6,
            "end_silence_ms",
            SECONDS_PER_MS,
            same_as_control=True,
            note="It applies only with that strategy in place of Smart Turn.",
        ),
        PlatformSetting(
            "SmartTurnParams.stop_secs",
            _seconds(),
            3.0,
            "end_silence_ms",
            SECONDS_PER_MS,
            least_for_unfinished=1.5,
            note="It applies when Smart Turn thinks that the caller will go on.",
        ),
        PlatformSetting(
            "VADParams.start_secs", _seconds(), 0.2, "interrupt_min_ms", SECONDS_PER_MS, same_as_control=True
        ),
        PlatformSetting("VADParams.confidence", _SHARE, 0.7, "interrupt_sensitivity", steps=(0.8, 0.7, 0.5)),
        PlatformSetting(
            "MinWordsUserTurnStartStrategy.min_words",
            Between(0, 100, "words"),
            # The strategy is not used unless it is asked for.
            0,
            "interrupt_min_words",
            1,
            same_as_control=True,
            note=_NEEDS_INTERIM,
        ),
        _prompt("system_instruction"),
    ),
    on_waits="Pipecat times each service with enable_metrics; what ends a turn is its user turn stop strategy, so "
    "leave VADParams.stop_secs at 0.2.",
    on_ignoring="In Pipecat, check the user turn start strategies, and any that mute the caller.",
    on_false_stops="In Pipecat, check the user turn start strategies, and filter the caller's audio.",
)

PLATFORMS = {platform.key: platform for platform in (VAPI, RETELL, ELEVENLABS, LIVEKIT, PIPECAT)}
PLATFORM_NAMES = {key: platform.name for key, platform in PLATFORMS.items()}


def platform_name(platform: str) -> str:
    return PLATFORM_NAMES.get(platform, platform)
