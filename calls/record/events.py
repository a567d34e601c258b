"""What happened on a call: one vocabulary for every engine, line and importer.

Times ending in `_s` are seconds from the start of the recording. What was not measured is None.
"""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field, JsonValue, NonNegativeFloat, NonNegativeInt, TypeAdapter

from voicelab.frozen import Frozen

MOMENT_FIELDS = ("at_s", "end_s", "caller_end_s", "stop_s")

TokenCount = Annotated[int, Field(ge=0, le=10**9)]


class WaitStage(StrEnum):
    """The consecutive parts of one wait. Work done during an earlier part is not counted again."""

    END_SILENCE = "end_silence"
    TRANSCRIPTION = "transcription"
    RETRIEVAL = "retrieval"
    FIRST_TOKEN = "first_token"
    TOOL = "tool"
    FIRST_CLAUSE = "first_clause"
    SPEECH = "speech"
    PLAYBACK = "playback"


class ReplyKind(StrEnum):
    REPLY = "reply"
    GREETING = "greeting"
    FILLER = "filler"
    TOOL = "tool"
    # The rest of a reply that had stopped for a murmur.
    RESUMED = "resumed"


class CallerSaid(Frozen):
    type: Literal["caller_said"] = "caller_said"
    at_s: NonNegativeFloat
    end_s: NonNegativeFloat | None = None
    text: str
    language: str | None = None


class AgentSaid(Frozen):
    """The part of a reply that was played."""

    type: Literal["voice_said"] = "voice_said"
    at_s: NonNegativeFloat
    end_s: NonNegativeFloat | None = None
    text: str
    cut_off: bool = False
    tokens: NonNegativeInt | None = None


class ReplyTimed(Frozen):
    """A reply became audible at `at_s`, by the agent's own account. The review checks it against the recording."""

    type: Literal["reply_timed"] = "reply_timed"
    at_s: NonNegativeFloat
    caller_end_s: NonNegativeFloat | None = None
    kind: ReplyKind = ReplyKind.REPLY
    stages_ms: dict[WaitStage, NonNegativeFloat] = Field(default_factory=dict)
    # The whole time from asking the model to its first token, however much of it the silence window hid.
    model_first_token_ms: NonNegativeFloat | None = None
    # From the caller's last word until the reply's first audio was ready, even if it then had to wait for the window.
    ready_after_ms: NonNegativeFloat | None = None
    first_token_estimated: bool = False
    cold: bool = False
    # The platform that reported these figures, when the Lab did not measure them, and the whole wait by its account.
    reported_by: str | None = None
    wait_ms: NonNegativeFloat | None = None
    request_id: str | None = None
    reranker: str | None = None


class TalkedOver(Frozen):
    """The caller made a sound at `at_s` while the agent was speaking."""

    type: Literal["interruption"] = "interruption"
    at_s: NonNegativeFloat
    # When the agent decided to stop; None if it talked on.
    stop_s: NonNegativeFloat | None = None
    talk_over_s: NonNegativeFloat | None = None


class PauseHeld(Frozen):
    """The caller paused at `at_s` and did not sound finished, so the agent was ready to wait for `window_ms`."""

    type: Literal["pause_held"] = "pause_held"
    at_s: NonNegativeFloat
    window_ms: NonNegativeFloat
    reason: str = ""


class WordsDiscarded(Frozen):
    """The agent heard the caller from `at_s`, and never put it to the model. `text` is empty if it found no words."""

    type: Literal["words_discarded"] = "words_discarded"
    at_s: NonNegativeFloat
    end_s: NonNegativeFloat | None = None
    text: str = ""
    reason: Literal["backchannel", "no_words", "hung_up", "other"] = "other"


class ToolCalled(Frozen):
    type: Literal["tool_called"] = "tool_called"
    at_s: NonNegativeFloat
    name: str
    arguments: str = ""
    # When it returned, and with what. If it failed, `result` is the error.
    end_s: NonNegativeFloat | None = None
    result: str | None = None
    failed: bool = False


class Usage(Frozen):
    """What was used since the previous such event."""

    type: Literal["usage"] = "usage"
    at_s: NonNegativeFloat
    input_text_tokens: TokenCount = 0
    output_text_tokens: TokenCount = 0
    input_audio_tokens: TokenCount = 0
    output_audio_tokens: TokenCount = 0
    # Those of the input tokens that were read from a cache.
    cached_text_tokens: TokenCount = 0
    cached_audio_tokens: TokenCount = 0
    # Sent to a transcription or speech server other than the built-in one.
    transcribed_s: TokenCount = 0
    spoken_chars: TokenCount = 0


USAGE_KINDS = tuple(name for name in Usage.model_fields if name not in ("type", "at_s"))


class SettingsExchanged(Frozen):
    """What an engine sent to its vendor, kept apart from what the vendor confirmed."""

    type: Literal["settings_exchanged"] = "settings_exchanged"
    at_s: NonNegativeFloat
    side: Literal["sent", "confirmed"]
    settings: dict[str, JsonValue]
    # What someone else's agent says that it is.
    version: Annotated[str, Field(max_length=100)] | None = None
    platform: Annotated[str, Field(max_length=40)] | None = None


class KnownAs(Frozen):
    """A hosted platform's own id for a test call, by which its account of the call is asked for."""

    type: Literal["known_as"] = "known_as"
    at_s: NonNegativeFloat
    call_id: str


class LanguageChanged(Frozen):
    type: Literal["language_changed"] = "language_changed"
    at_s: NonNegativeFloat
    language: str
    has_voice: bool = True


class KeyPressed(Frozen):
    type: Literal["key_pressed"] = "key_pressed"
    at_s: NonNegativeFloat
    digit: str


class StepPlayed(Frozen):
    """One step of a scripted caller. A step that could not be exercised is never a pass."""

    type: Literal["step_played"] = "step_played"
    at_s: NonNegativeFloat
    end_s: NonNegativeFloat | None = None
    step: NonNegativeInt
    action: str
    text: str = ""
    exercised: bool = True
    expected_words: tuple[str, ...] = ()
    note: str = ""


class ClockLagged(Frozen):
    """The audio clock ran late, so timings around this moment say more about the machine than the agent."""

    type: Literal["clock_lagged"] = "clock_lagged"
    at_s: NonNegativeFloat
    lag_ms: NonNegativeFloat


class AudioHeld(Frozen):
    """From now on the Lab's own buffers hold the agent's audio this long, which is no part of the agent's wait."""

    type: Literal["audio_held"] = "audio_held"
    at_s: NonNegativeFloat
    held_ms: NonNegativeFloat


class Notice(Frozen):
    """Something that the call survived and the operator should know."""

    type: Literal["notice"] = "notice"
    at_s: NonNegativeFloat
    text: str


class PlatformReported(Frozen):
    """A platform's own account of the whole call. The Lab shows it as the platform's, and has checked none of it."""

    type: Literal["platform_reported"] = "platform_reported"
    at_s: NonNegativeFloat
    reported_by: str
    ended_reason: str = ""
    # The platform's word for why nobody took the call; empty if somebody did.
    unanswered: str = ""
    # Whether the platform holds that the call went well, and what it says happened.
    evaluation: str = ""
    summary: str = ""
    # The latencies that cannot be put with any one reply.
    waits_ms: tuple[NonNegativeFloat, ...] = ()
    median_stages_ms: dict[WaitStage, NonNegativeFloat] = Field(default_factory=dict)


class Transferred(Frozen):
    """The agent handed the caller on."""

    type: Literal["transferred"] = "transferred"
    at_s: NonNegativeFloat
    to: str = ""


class Ended(Frozen):
    type: Literal["ended"] = "ended"
    at_s: NonNegativeFloat
    by: Literal["caller", "voice", "idle_timer", "length_timer", "operator", "fault"]
    reason: str = ""


Event = Annotated[
    CallerSaid
    | AgentSaid
    | ReplyTimed
    | TalkedOver
    | PauseHeld
    | WordsDiscarded
    | ToolCalled
    | Usage
    | SettingsExchanged
    | KnownAs
    | LanguageChanged
    | KeyPressed
    | StepPlayed
    | ClockLagged
    | AudioHeld
    | Notice
    | PlatformReported
    | Transferred
    | Ended,
    Field(discriminator="type"),
]
EVENT: TypeAdapter[Event] = TypeAdapter(Event, config={"defer_build": True})
