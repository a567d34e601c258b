"""What other platforms call the Lab's controls."""

from dataclasses import dataclass

from calls.snapshot import SettingValue

PLATFORM_NAMES = {
    "vapi": "Vapi",
    "retell": "Retell",
    "elevenlabs": "ElevenLabs",
    "livekit": "LiveKit",
    "pipecat": "Pipecat",
}


@dataclass(frozen=True)
class Counterpart:
    name: str
    # Sound values to suggest when the Lab would lower or raise its control and the present value is unknown.
    lowered: SettingValue | None = None
    raised: SettingValue | None = None
    # The platform's units in one of the Lab's; None where the two scales are unrelated.
    scale: float | None = None
    most: float = float("inf")

    def convert(self, value: SettingValue) -> SettingValue:
        if self.scale is None or isinstance(value, bool | str):
            return value
        return min(self.most, round(value * self.scale, 3))


COUNTERPARTS: dict[str, dict[str, Counterpart]] = {
    "vapi": {
        "end_silence_ms": Counterpart("startSpeakingPlan.waitSeconds", 0.4, 1.0, scale=0.001, most=5),
        "interrupt_min_ms": Counterpart("stopSpeakingPlan.voiceSeconds", 0.2, 0.5, scale=0.001, most=0.5),
        "interrupt_min_words": Counterpart("stopSpeakingPlan.numWords", 0, 2, scale=1, most=10),
        "instructions": Counterpart("model.messages"),
    },
    "retell": {
        "end_silence_ms": Counterpart("responsiveness", 1.0, 0.7),
        "interrupt_min_ms": Counterpart("interruption_sensitivity", 1.0, 0.7),
        "noise_cancellation": Counterpart("denoising_mode", raised="noise-and-background-speech-cancellation"),
        "instructions": Counterpart("general_prompt"),
    },
    "elevenlabs": {
        "end_silence_ms": Counterpart("conversation_config.turn.turn_eagerness", "eager", "patient"),
        "instructions": Counterpart("conversation_config.agent.prompt.prompt"),
    },
    "livekit": {
        "end_silence_ms": Counterpart("turn_handling.endpointing.min_delay", 0.5, 1.0, scale=0.001),
        "interrupt_min_ms": Counterpart("turn_handling.interruption.min_duration", 0.5, 0.8, scale=0.001),
        "interrupt_min_words": Counterpart("turn_handling.interruption.min_words", 0, 2, scale=1),
        "interruptions_enabled": Counterpart("turn_handling.interruption.enabled", False, True, scale=1),
        "instructions": Counterpart("instructions"),
    },
    "pipecat": {
        "end_silence_ms": Counterpart("VADParams.stop_secs", 0.2, 0.8, scale=0.001),
        "interrupt_min_ms": Counterpart("VADParams.start_secs", 0.2, 0.6, scale=0.001),
        "interrupt_sensitivity": Counterpart("VADParams.confidence", 0.8, 0.5),
    },
}


def platform_name(platform: str) -> str:
    return PLATFORM_NAMES.get(platform, platform)
