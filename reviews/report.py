"""A review as printed, stored and served. Times are seconds from the start of the recording; None is unmeasured."""

from enum import StrEnum
from typing import Literal

from pydantic import AliasChoices, ConfigDict, Field

from calls.record.events import PlatformReported, ReplyKind, ToolCalled, WaitStage
from calls.record.snapshot import SettingValue
from reviews.timeline import DecidedBy, OverlapKind, Sides
from voicelab.frozen import Frozen

# Raise this whenever a rule or the score changes: a call keeps one review for each version.
RULES_VERSION = 3


class Code(StrEnum):
    SLOW_REPLY = "slow_reply"
    MEDIAN_OVER_TARGET = "median_over_target"
    LONG_GAP = "long_gap"
    UNHEARD_CALLER = "unheard_caller"
    CALL_FAILED = "call_failed"
    IGNORED_INTERRUPTION = "ignored_interruption"
    FALSE_STOP = "false_stop"
    CUT_IN = "cut_in"
    STALLED_REPLY = "stalled_reply"
    CHOPPY_AUDIO = "choppy_audio"
    WAITS_GROW = "waits_grow"
    DROPPED_WORDS = "dropped_words"
    ANSWERS_OWN_ECHO = "answers_own_echo"
    NOT_ANSWERED = "not_answered"
    TRADE_OFF = "trade_off"
    REPETITION = "repetition"
    STOCK_PHRASE = "stock_phrase"
    WRONG_SCRIPT = "wrong_script"
    TRANSCRIPTION_SLIP = "transcription_slip"
    LONG_INSTRUCTIONS = "long_instructions"
    MURMUR_ANSWERED = "murmur_answered"
    RESPECT_WORDS = "respect_words"
    SETTING_NOT_HONOURED = "setting_not_honoured"
    UNSUPPORTED_CONTROL = "unsupported_control"
    STEP_NOT_EXERCISED = "step_not_exercised"
    EXPECTED_WORDS_MISSING = "expected_words_missing"
    ECHO = "echo"
    CLIPPING = "clipping"
    DAMAGED_AUDIO = "damaged_audio"
    ONE_TRACK = "one_track"
    SWAPPED_CHANNELS = "swapped_channels"
    TRACKS_MISALIGNED = "tracks_misaligned"
    CLOCKS_DISAGREE = "clocks_disagree"
    STALE_STAMP = "stale_stamp"
    MACHINE_STARVED = "machine_starved"

    @property
    def label(self) -> str:
        irregular = {Code.CUT_IN: "Cut-in", Code.ANSWERS_OWN_ECHO: "Answers its own echo"}
        return irregular.get(self) or self.replace("_", " ").capitalize()


# These are no fault of the agent's, or rest on too little to cost it points.
NEVER_SCORED = frozenset(
    {
        *(Code.WAITS_GROW, Code.TRADE_OFF, Code.MURMUR_ANSWERED, Code.RESPECT_WORDS, Code.TRANSCRIPTION_SLIP),
        *(Code.SETTING_NOT_HONOURED, Code.UNSUPPORTED_CONTROL, Code.STEP_NOT_EXERCISED, Code.EXPECTED_WORDS_MISSING),
        *(Code.NOT_ANSWERED, Code.ECHO, Code.CLIPPING, Code.ONE_TRACK, Code.SWAPPED_CHANNELS, Code.TRACKS_MISALIGNED),
        *(Code.CLOCKS_DISAGREE, Code.STALE_STAMP, Code.MACHINE_STARVED, Code.DAMAGED_AUDIO),
    }
)


class Recommendation(Frozen):
    """One setting, its present value and a better one, in the names and units of the platform that ran the call."""

    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    key: str
    present: SettingValue | None = Field(validation_alias=AliasChoices("from", "present"), serialization_alias="from")
    to: SettingValue
    side_effect: str
    # Set when `key` is that platform's name for the setting, and so no control of the Lab's.
    platform: str | None = None
    # Set when the change only adds this line to a text.
    added_line: str | None = None


class Finding(Frozen):
    code: Code
    # None for a finding about the whole call.
    at_s: float | None = None
    end_s: float | None = None
    evidence: str
    # What to do, where `change` does not say it all.
    advice: str = ""
    model_limited: bool = False
    # Whether it counts in `raw_score` and, unless model-limited, in `score`.
    scored: bool = Field(default_factory=lambda finding: finding["code"] not in NEVER_SCORED)
    change: Recommendation | None = None

    @property
    def lowers_score(self) -> bool:
        return self.scored and not self.model_limited


class ReplyRow(Frozen):
    caller_end_s: float | None
    reply_start_s: float
    # Measured from the recording, and from nothing else.
    wait_s: float | None
    kind: ReplyKind = ReplyKind.REPLY
    # Set only while such turns are a minority of the call's.
    cold: bool = False
    # Set on tool turns that outnumber the call's plain replies, and so enter its median.
    usual: bool = False
    # The answer that a filler promised. Its wait too runs from the caller's last word.
    after_filler: bool = False
    # How much of the wait held typing, music or another sound of the agent's that is not speech.
    filled_s: float = 0.0
    stages_ms: dict[WaitStage, float] = Field(default_factory=dict)
    # The part of the measured wait that the stages do not account for.
    unexplained_ms: float | None = None
    model_first_token_ms: float | None = None
    first_token_estimated: bool = False
    reported_wait_s: float | None = None
    reported_by: str | None = None
    # Why `wait_s` is None although there is a recording.
    withheld: str | None = None
    # Timed while the machine was starved: shown, but in no median and no finding.
    unreliable: bool = False
    request_id: str | None = None

    @property
    def group(self) -> str:
        """Only the group `reply` enters the call's median."""
        if self.usual:
            return "reply"
        return "cold" if self.cold and self.kind == ReplyKind.REPLY else self.kind.value

    @property
    def marks(self) -> list[str]:
        """What sets it apart from a plain reply."""
        applies = {
            self.kind.value: self.kind != ReplyKind.REPLY,
            "cold": self.group == "cold",
            "after a filler": self.after_filler,
            "unreliable": self.unreliable,
        }
        return [mark for mark, holds in applies.items() if holds]

    @property
    def trusted_wait_s(self) -> float | None:
        return None if self.unreliable else self.wait_s


class OverlapRow(Frozen):
    at_s: float
    end_s: float
    talk_over_s: float
    kind: OverlapKind
    judged_by: DecidedBy
    voice_stopped: bool
    text: str | None = None
    # How long after the caller's first sound the agent says that it decided to stop.
    decided_after_s: float | None = None
    unreliable: bool = False


class Utterance(Frozen):
    speaker: Literal["caller", "voice", "unknown"]
    at_s: float
    end_s: float | None = None
    text: str
    cut_off: bool = False
    # Whether the words are the agent's own record rather than the Lab's transcription of the recording.
    from_events: bool = False


class Proved(StrEnum):
    CONFIRMED = "confirmed"
    CONTRADICTED = "contradicted"
    NOT_EXERCISED = "not_exercised"


class Proof(Frozen):
    """Whether the call behaved as one setting of its snapshot demands."""

    key: str
    value: SettingValue
    verdict: Proved
    evidence: str
    at_s: float | None = None


class StepRow(Frozen):
    step: int
    at_s: float
    action: str
    text: str
    outcome: Literal["played", "passed", "failed", "not_exercised"]
    note: str = ""
    missing_words: tuple[str, ...] = ()
    # The agent's own transcript of the step, against the caller's true words. None if it reported none.
    heard: str | None = None
    word_errors: int | None = None
    lost: tuple[str, ...] = ()


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNCHECKED = "unchecked"

    @property
    def tone(self) -> str:
        return {Verdict.PASS: "good", Verdict.FAIL: "bad"}.get(self, "")


class CheckKind(StrEnum):
    SAYS = "says"
    MENTIONS = "mentions"
    NEVER_SAYS = "never_says"
    TOOL = "tool"
    TRANSFERRED = "transferred"
    ENDED_BY_AGENT = "ended_by_agent"
    HEARD = "heard"
    LIMIT = "limit"
    JUDGE = "judge"
    COMPLETED = "completed"


class CheckResult(Frozen):
    kind: CheckKind
    label: str
    # The phrase, tool, limit or question, as it was written.
    subject: str = ""
    # Counted from 0. None for the whole call.
    step: int | None = None
    # The workspace's check, and not the scenario's.
    standing: bool = False
    # None if it could not be judged, which is never a pass.
    passed: bool | None
    evidence: str
    at_s: float | None = None
    end_s: float | None = None
    # The stretches of the agent's speech that were, or should be, heard a second time.
    clips: tuple[tuple[float, float], ...] = ()
    # False for an opinion that the scenario does not count.
    counts: bool = True
    # The model whose opinion this is, and the lines that it relied on.
    opinion_of: str | None = None
    quotes: tuple[str, ...] = ()

    @property
    def outcome(self) -> str:
        return {True: "passed", False: "failed", None: "could not be judged"}[self.passed]

    @property
    def title(self) -> str:
        where = "Standing check: " if self.standing else "" if self.step is None else f"Step {self.step + 1}: "
        return f"{where}{self.label}" if where else self.label[:1].upper() + self.label[1:]

    @property
    def in_words(self) -> str:
        return f"{self.title}: {self.outcome}. {self.evidence}"


class Summary(Frozen):
    turns: int
    median_wait_s: float | None
    p95_wait_s: float | None
    # Medians of the replies kept out of the two above: greeting, filler, tool and cold.
    medians_apart_s: dict[str, float]
    reported_median_wait_s: float | None
    target_wait_s: float
    slow_wait_s: float
    slow_replies: int
    # None on one mixed track.
    ignored_interruptions: int | None
    false_stops: int | None
    cut_ins: int | None
    unheard_callers: int
    model_limited: int
    relabelled_overlaps: int
    respect_words_per_reply: float | None


class Report(Frozen):
    # Whether the checks passed. The score says only how the call sounded.
    verdict: Verdict = Verdict.UNCHECKED
    score: int | None
    raw_score: int | None
    rules_version: int = RULES_VERSION
    duration_s: float
    # None for one mixed track, and where there is no recording.
    caller_channel: Literal["left", "right"] | None = None
    sides: Sides | None = None
    # False on one mixed track, where interruptions, backchannels, false stops and cut-ins cannot be counted.
    overlap_measured: bool = True
    summary: Summary
    checks: tuple[CheckResult, ...] = ()
    replies: tuple[ReplyRow, ...]
    interruptions: tuple[OverlapRow, ...]
    # The other overlaps: backchannels and noises.
    backchannels: tuple[OverlapRow, ...]
    findings: tuple[Finding, ...]
    proofs: tuple[Proof, ...]
    steps: tuple[StepRow, ...]
    transcript: tuple[Utterance, ...]
    notices: tuple[str, ...]
    tool_calls: tuple[ToolCalled, ...] = ()
    platform_account: PlatformReported | None = None

    @property
    def failures(self) -> list[str]:
        """Why the verdict is a fail."""
        return [check.in_words for check in self.checks if check.counts and not check.passed]

    @property
    def changes(self) -> list[Recommendation]:
        """One for each setting, in the order of the findings."""
        by_key: dict[str, Recommendation] = {}
        for finding in self.findings:
            if finding.change:
                by_key.setdefault(finding.change.key, finding.change)
        return list(by_key.values())
