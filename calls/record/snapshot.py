"""The snapshot: all that a call was started with, written before dialling and never changed."""

from pydantic import Field, JsonValue

from voicelab.frozen import Frozen
from voicelab.workspaces.targets import Targets

SettingValue = bool | int | float | str
# By the scheme of an agent's address.
BILLED_BY = {"tel": "twilio", "vapi": "vapi", "retell": "retell", "elevenlabs": "elevenlabs"}


class Setting(Frozen):
    value: SettingValue
    # workspace, default, purpose, line, contact or draft; "builtin" where no layer sets it.
    source: str


class DraftRevision(Frozen):
    id: int
    name: str
    revision: int
    # The profile that it was aimed at; empty if that was not recorded.
    layer: str = ""
    # False if further settings were laid over it, or the call was outside its aim. Such a call is no test of the draft.
    is_exact: bool = True
    # All that it held, as it was written. Empty if that was not recorded.
    settings: dict[str, SettingValue] = Field(default_factory=dict)


class ExampleTurn(Frozen):
    fact: str
    question: str
    answer: str


class Snapshot(Frozen):
    """`settings` holds only what an imported call's platform reported, or what an outside agent was sent."""

    # cascade, openai_realtime, gemini_live or outside; None for an imported recording.
    engine: str | None = None
    # vapi, retell, elevenlabs, livekit or pipecat, where known.
    platform: str | None = None
    settings: dict[str, Setting] = Field(default_factory=dict)
    # Controls that a layer sets and this engine lacks, each with the reason.
    unsupported: dict[str, str] = Field(default_factory=dict)
    draft: DraftRevision | None = None
    # Identifies the state of the live profiles that the call resolved through.
    profile_revision: str | None = None
    purpose: str | None = None
    line: str | None = None
    contact: str | None = None
    instructions: str | None = None
    instructions_chars: int | None = None
    # For each block of the instructions: its name, length, budget and what was dropped.
    blocks: tuple[dict[str, JsonValue], ...] = ()
    # Shown to the model after the instructions, as if they had been said.
    example_turns: tuple[ExampleTurn, ...] = ()
    # The language that the call opens in (ISO 639), and the plan that may move it.
    language: str | None = None
    language_plan: dict[str, JsonValue] | None = None
    # Model names by role: chat, transcription, speech, embedding; and a speech-to-speech engine's voice.
    models: dict[str, str] = Field(default_factory=dict)
    reranker: str | None = None
    # The cascade, on a model server that is taken to charge.
    on_paid_servers: bool = False
    scenario: dict[str, JsonValue] | None = None
    # An outside agent: its saved name, its address and its version, where each is known.
    agent: str | None = None
    agent_url: str | None = None
    agent_version: str | None = None
    # What its platform had noted on the call, as "name" or "name=value".
    tags: tuple[str, ...] = ()
    targets: Targets = Field(default_factory=Targets)

    @property
    def service(self) -> str:
        """What the call is listed and priced under: its engine, or whoever bills for ringing its agent."""
        return BILLED_BY.get((self.agent_url or "").partition(":")[0], self.engine or "")

    def value(self, key: str) -> SettingValue | None:
        setting = self.settings.get(key)
        return None if setting is None else setting.value
