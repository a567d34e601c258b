"""What a tuning run's calls show so far, and what is worth trying next. Worked out afresh, so a run has no state."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

from django.core.exceptions import ValidationError

from calls.engines.turn_taking import USUAL_INTERRUPT_MIN_MS
from calls.record.records import events_of
from calls.record.snapshot import SettingValue, Snapshot
from reviews.analysis.figures import figures_of
from reviews.analysis.in_force import known_value, with_reported
from reviews.analysis.platforms import platform_of
from reviews.analysis.recommendations import Adjustment, first_change, lift, lower
from reviews.replay.grid import REPLAYED, shortest_safe_silence_ms, what_if
from reviews.replay.material import Material, Pace
from reviews.report import Code, Finding, Proved, Recommendation
from reviews.tuning.runs.plan import Finished
from reviews.tuning.what_if import material_from
from voicelab.profiles.controls import validate_value

Settings = dict[str, SettingValue]

GOOD_SCORE = 95
FAULTS = ("ignored_interruptions", "false_stops", "cut_ins", "unheard_callers")
WORDING = (Code.REPETITION, Code.STOCK_PHRASE, Code.WRONG_SCRIPT, Code.LONG_INSTRUCTIONS)
SLOW = (Code.SLOW_REPLY, Code.MEDIAN_OVER_TARGET)
# Two calls with the same settings differ by less than this.
LEAST_GAIN_S = 0.1
# Past either of these the cascade no longer stops for a short “Stop!”, a loss that a tuning call would not show.
MOST_FOR_A_PROMPT_STOP = {"interrupt_min_ms": USUAL_INTERRUPT_MIN_MS, "interrupt_min_words": 1}
# A review names the likeliest cure of each fault. These are all that the Lab knows.
_QUICKER = (lift("early_start", True), lift("clause_chunking", True), lift("early_end_of_turn", True))
CURES: dict[Code, tuple[Adjustment, ...]] = {
    **dict.fromkeys(SLOW, _QUICKER),
    Code.IGNORED_INTERRUPTION: (
        lift("interruptions_enabled", True),
        lower("interrupt_min_words", 0),
        lower("interrupt_min_ms", 300),
    ),
    Code.FALSE_STOP: (lift("interrupt_min_words", 2), lift("interrupt_min_ms", 600), lift("interrupt_min_ms", 900)),
    Code.CUT_IN: (lower("early_end_of_turn", False), lift("end_silence_ms", 900), lift("end_silence_ms", 1200)),
}


@dataclass
class Round:
    """One call for each script of a set, all under the same settings."""

    calls: list[Finished]

    @property
    def arm(self) -> int:
        return self.calls[0].arm

    @property
    def is_baseline(self) -> bool:
        return self.calls[0].snapshot.draft is None

    @property
    def settings(self) -> Settings:
        snapshot = self.calls[0].snapshot
        written = snapshot.draft and snapshot.draft.settings
        return written or {key: item.value for key, item in snapshot.settings.items() if item.source == "draft"}

    @property
    def worst(self) -> Finished:
        return min(self.calls, key=lambda done: done.report.score or 0)

    @property
    def score(self) -> float:
        return fmean(done.report.score or 0 for done in self.calls)

    @property
    def is_good(self) -> bool:
        return (self.worst.report.score or 0) >= GOOD_SCORE

    @property
    def wait_s(self) -> float | None:
        waits_s = [wait_s for done in self.calls if (wait_s := done.report.summary.median_wait_s) is not None]
        return fmean(waits_s) if waits_s else None

    @property
    def findings(self) -> list[Finding]:
        return [finding for done in self.calls for finding in done.report.findings if finding.lowers_score]

    @property
    def is_mistimed(self) -> bool:
        return any(finding.code not in WORDING for finding in self.findings)

    @property
    def is_slow(self) -> bool:
        return any(finding.code == Code.MEDIAN_OVER_TARGET for finding in self.findings)

    @property
    def cut_ins(self) -> float:
        return self.faults[FAULTS.index("cut_ins")]

    @property
    def ignored(self) -> float:
        return self.faults[FAULTS.index("ignored_interruptions")]

    def is_harder_to_stop(self, than: "Round") -> bool:
        values = ((self.snapshot.value(key), than.snapshot.value(key)) for key in MOST_FOR_A_PROMPT_STOP)
        return any(float(now or 0) > float(then or 0) for now, then in values)

    @property
    def failures(self) -> int:
        return sum(len(done.report.failures) for done in self.calls)

    @cached_property
    def faults(self) -> list[float]:
        return [sum(figures_of(done.report)[name] or 0 for done in self.calls) for name in FAULTS]

    @cached_property
    def snapshot(self) -> Snapshot:
        return with_reported(self.worst.snapshot, events_of(self.worst.call))

    def has_more_faults(self, than: "Round") -> bool:
        return any(now > then for now, then in zip(self.faults, than.faults, strict=True))

    def beats(self, other: "Round") -> bool:
        if self.failures > other.failures:
            return False
        gains = self.score > other.score or self.gain_s(other) >= LEAST_GAIN_S or sum(self.faults) < sum(other.faults)
        return (
            gains
            and (self.is_good or self.score >= other.score)
            and not (other.is_good and self.has_more_faults(other))
        )

    def gain_s(self, over: "Round") -> float:
        return 0.0 if self.wait_s is None or over.wait_s is None else over.wait_s - self.wait_s


@dataclass
class TuneProgress:
    first: Round
    best: Round
    last: Round
    kept: list[Round]
    rejected: list[Round] = field(default_factory=list)
    # The settings that the run began with, on scripts that were not tuned on.
    baseline: Round | None = None


def rounds_of(finished: Sequence[Finished], sizes: Sequence[int]) -> list[Round]:
    """`sizes` gives the number of scripts in each set. The last round may be unfinished."""
    rounds: list[Round] = []
    for done in finished:
        if not rounds or len(rounds[-1].calls) == sizes[rounds[-1].arm]:
            rounds.append(Round([]))
        rounds[-1].calls.append(done)
    return rounds


def progress_of(finished: Sequence[Finished], sizes: Sequence[int]) -> TuneProgress:
    first, *later = rounds_of(finished, sizes)
    progress = TuneProgress(first, first, first, [first])
    for each in (each for each in later if len(each.calls) == sizes[each.arm]):
        progress.last = each
        if each.is_baseline:
            progress.baseline = each
        elif each.settings == progress.best.settings or _helped(each, progress.best):
            progress.best = each
            progress.kept.append(each)
        else:
            progress.rejected.append(each)
    return progress


def _helped(now: Round, then: Round) -> bool:
    """A higher score does not count if it was bought with more of some other fault, nor any with a failed check."""
    if now.worst.report.score is None or now.failures > then.failures or not _took_effect(now, then):
        return False
    if now.ignored > then.ignored and now.is_harder_to_stop(then):
        # It made this fault itself, and talking over a caller is worse than stopping for a murmur.
        return False
    if then.is_good:
        return now.is_good and not now.has_more_faults(then) and now.gain_s(then) >= LEAST_GAIN_S
    # The model's wording varies from call to call, and must not undo the cure of every fault of timing.
    cured = then.is_mistimed and not now.is_mistimed
    # A score stops falling once every turn is slow, so a shorter wait is progress too.
    is_better = now.score > then.score or (now.score == then.score and now.gain_s(then) >= 3 * LEAST_GAIN_S)
    # A slow agent is seldom speaking when the caller murmurs or cuts in, so curing it can uncover those faults.
    uncovered = then.is_slow and not now.is_slow and now.cut_ins <= then.cut_ins
    return now.is_good or cured or (is_better and (uncovered or not now.has_more_faults(then)))


def _took_effect(now: Round, then: Round) -> bool:
    """An outside agent may ignore what it is sent, and score better by luck."""
    snapshot = now.worst.snapshot
    if not snapshot.agent_url or abs(now.gain_s(then)) >= 2 * LEAST_GAIN_S:
        return True
    earlier = {proof.key: proof.value for proof in then.worst.report.proofs}
    changed = [proof for proof in now.worst.report.proofs if earlier.get(proof.key) != proof.value]
    return any(proof.verdict == Proved.CONFIRMED for proof in changed) or sum(now.faults) + 1 < sum(then.faults)


def next_change(progress: TuneProgress) -> Settings | None:
    best, rounds = progress.best, [*progress.kept, *progress.rejected]
    material = material_from(done.call.pk for each in rounds for done in each.calls)
    if best.snapshot.agent_url:
        # The cascade takes back a reply that is not yet heard. LiveKit plays the start of it once the caller is done.
        material = replace(material, turns=tuple(replace(turn, pace=Pace()) for turn in material.turns))
    options = _shorter_windows(progress, material) if best.is_good else _cures(best, material)
    if best.snapshot.engine == "cascade":
        options = (_keeping_the_prompt_stop(best.snapshot, option) for option in options)
    elif best.snapshot.agent_url:
        least_ms = shortest_safe_silence_ms(material)
        options = (_outlasting_pauses(best.snapshot, option, least_ms) for option in options)
    known = [each.settings for each in rounds]
    untried = (option for option in options if option and best.settings | option not in known)
    return next((option for option in untried if not _goes_past_a_harmful_value(progress, option)), None)


def _goes_past_a_harmful_value(progress: TuneProgress, change: Settings) -> bool:
    """The last change is tried only on the confirming calls, which may not show the harm again."""
    best = progress.best
    for harmful in (each for each in progress.rejected if each.has_more_faults(best)):
        for key, to in change.items():
            values = (value_in(best.snapshot, key), harmful.settings.get(key), to)
            numbers = [value for value in values if isinstance(value, int | float)]
            if len(set(numbers)) == 3 and sorted(numbers)[1] == numbers[1]:
                return True
    return False


def _keeping_the_prompt_stop(snapshot: Snapshot, change: Settings) -> Settings:
    capped = {key: min(int(change[key]), most) for key, most in MOST_FOR_A_PROMPT_STOP.items() if key in change}
    # One word is no stricter than none.
    idle = {key for key, value in capped.items() if value in (snapshot.value(key), 1)}
    return {key: value for key, value in (change | capped).items() if key not in idle}


def _outlasting_pauses(snapshot: Snapshot, change: Settings, least_ms: int) -> Settings:
    least: Settings = {"end_silence_ms": least_ms}
    if platform := platform_of(snapshot):
        least = platform.own_settings(least)
    return change | {key: max(change[key], least[key], key=float) for key in change.keys() & least.keys()}


def _cures(best: Round, material: Material) -> Iterator[Settings]:
    """Likeliest first: all that the reviews support together, then each alone, and then every other cure."""
    snapshot = best.snapshot
    advised = [_as_settings(snapshot, finding.change) for finding in best.findings]
    together = {key: value for change in advised for key, value in change.items()}
    if snapshot.engine == "cascade" and together.keys() & REPLAYED:
        # The replay weighs both faults of each setting at once, which saves finding the opposite one by calling.
        silence_ms, threshold_ms = (int(snapshot.settings[key].value) for key in REPLAYED)
        replayed = what_if(material, silence_ms, threshold_ms, snapshot.targets, with_grid=False).changes
        yield {key: replayed.get(key, value) for key, value in together.items()}
    yield together
    yield from advised
    unheeded = any(proof.verdict == Proved.CONTRADICTED for proof in best.worst.report.proofs)
    for code in dict.fromkeys(finding.code for finding in best.findings):
        if code in SLOW and not unheeded:
            yield _window(best, shortest_safe_silence_ms(material))
        # LiveKit stops for any final transcript, however short the sound. For a noise, the review has advised.
        is_incurable = code == Code.FALSE_STOP and snapshot.platform == "livekit"
        cures = () if is_incurable else CURES.get(code, ())
        yield from (_as_settings(snapshot, first_change(snapshot, [cure])) for cure in cures)


def _shorter_windows(progress: TuneProgress, material: Material) -> Iterator[Settings]:
    """The shortest that would have cut none of these callers off and, if that fails, one halfway back."""
    best = progress.best
    if best.arm > 0 or best.wait_s is None or any(done.report.summary.model_limited for done in best.calls):
        return
    present_ms = known_value(best.snapshot, "end_silence_ms")
    if present_ms is None:
        present_ms = round(min(float(best.snapshot.value("end_silence_ms") or "inf"), 1000 * best.wait_s))
    shortest_ms = shortest_safe_silence_ms(material)
    cut_somebody_off = any(each.has_more_faults(best) for each in progress.rejected)
    for window_ms in (shortest_ms, round((shortest_ms + present_ms) / 2, -2))[: 1 + cut_somebody_off]:
        if present_ms - window_ms >= 2000 * LEAST_GAIN_S:
            yield _window(best, int(window_ms))


def _window(best: Round, window_ms: int) -> Settings:
    shorter = Adjustment("end_silence_ms", window_ms, raises=False, held_s=best.wait_s)
    return _as_settings(best.snapshot, first_change(best.snapshot, [shorter]))


def _as_settings(snapshot: Snapshot, change: Recommendation | None) -> Settings:
    """Empty for a change that no draft can hold."""
    # A line cannot be added to a prompt that the Lab has not seen: it would be sent in place of the whole.
    if change is None or (change.added_line and change.present is None):
        return {}
    key = "instructions" if change.added_line else change.key
    try:
        return {key: validate_value(key, change.to)}
    except ValidationError:
        return {}


def value_in(snapshot: Snapshot, key: str) -> SettingValue | None:
    """Of a control, or of one of the platform's own settings."""
    platform = platform_of(snapshot)
    own = next((setting for setting in platform.parameters if setting.name == key), None) if platform else None
    return own.value_in(snapshot) if own else snapshot.value(key)
