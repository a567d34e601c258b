"""Replays material under each pair of a silence window and an interruption threshold."""

import math
from collections.abc import Iterable, Iterator, Sequence
from statistics import median

from calls.engines.turn_taking import USUAL_INTERRUPT_MIN_MS, Decision, Move, TurnRules, TurnTaker
from reviews.listening.heard import Span
from reviews.replay.material import CallerTurn, Material, SoundOverAgent
from voicelab.frozen import Frozen
from voicelab.workspaces.targets import Targets

REPLAYED = ("end_silence_ms", "interrupt_min_ms")
SILENCES_MS = (200, 300, 400, 500, 600, 800, 1000, 1200, 1500, 2000)
THRESHOLDS_MS = (50, 200, 300, 400, 500, 600, 800, 1000, 1500, 2000)

# The best trade-off is the cheapest point, counted in seconds of waiting.
CUT_OFF_COSTS_S = 5.0
OVERLAP_FAULT_COSTS_S = 5.0
TALK_OVER_COSTS = 0.25
# The next callers will differ from these, so a choice must also hold if their pauses and murmurs are this much longer.
MARGIN_MS = 150
# Below these, a few callers without a pause or a murmur would pass for proof that nobody has one.
LEAST_SILENCE_MS = 500
LEAST_THRESHOLD_MS = 500
ENOUGH_TURNS = 5
ENOUGH_OF_EACH_SOUND = 2


class ReplayResult(Frozen):
    end_silence_ms: int
    interrupt_min_ms: int
    # None if no call's silence window was known, so that the rest of its wait cannot be told from it.
    median_wait_s: float | None
    cut_off: int
    ignored_interruptions: int
    false_stops: int

    @property
    def overlap_faults(self) -> int:
        return self.ignored_interruptions + self.false_stops

    @property
    def wait_s(self) -> float:
        """The window stands for a wait that is not known."""
        return self.median_wait_s or self.end_silence_ms / 1000


class WhatIf(Frozen):
    """A prediction. The callers are real, but they are taken to behave the same whatever the agent does."""

    calls: int
    audio_s: float
    turns: int
    interruptions: int
    backchannels: int
    today: ReplayResult
    # Today's value stands for a setting of which there is too little evidence.
    best: ReplayResult
    enough_for: tuple[str, ...]
    grid: tuple[ReplayResult, ...]

    @property
    def changes(self) -> dict[str, int]:
        moved = (key for key in self.enough_for if getattr(self.best, key) != getattr(self.today, key))
        return {key: getattr(self.best, key) for key in moved}

    @property
    def gain_s(self) -> float:
        """What the best would have spared these callers in all, counted in seconds of waiting."""
        today, best = self.today, self.best
        return (
            self.turns * (today.wait_s - best.wait_s)
            + CUT_OFF_COSTS_S * (today.cut_off - best.cut_off)
            + OVERLAP_FAULT_COSTS_S * (today.overlap_faults - best.overlap_faults)
        )

    @property
    def too_little_for(self) -> list[str]:
        return [key for key in REPLAYED if key not in self.enough_for]

    @property
    def evidence(self) -> str:
        calls, turns, interruptions, backchannels = (
            f"{count} {noun}{'s' * (count != 1)}"
            for count, noun in (
                (self.calls, "call"),
                (self.turns, "turn"),
                (self.interruptions, "interruption"),
                (self.backchannels, "backchannel"),
            )
        )
        return f"{self.audio_s / 60:.1f} minutes of audio from {calls}: {turns}, {interruptions} and {backchannels}"


def what_if(
    material: Material,
    end_silence_ms: int,
    interrupt_min_ms: int,
    targets: Targets,
    *,
    with_grid: bool = True,
    is_cascade: bool = True,
) -> WhatIf:
    """The two settings are today's. Without `with_grid`, only today's and the best outcomes are worked out."""
    interruptions = sum(sound.is_interruption for sound in material.sounds)
    backchannels = len(material.sounds) - interruptions
    enough = {
        "end_silence_ms": len(material.turns) >= ENOUGH_TURNS,
        "interrupt_min_ms": min(interruptions, backchannels) >= ENOUGH_OF_EACH_SOUND,
    }
    enough_for = tuple(key for key, is_enough in enough.items() if is_enough)
    today = replay(material, end_silence_ms, interrupt_min_ms, targets)
    silences_ms, thresholds_ms = sorted({*SILENCES_MS, end_silence_ms}), sorted({*THRESHOLDS_MS, interrupt_min_ms})
    return WhatIf(
        calls=material.calls,
        audio_s=round(material.audio_s, 1),
        turns=len(material.turns),
        interruptions=interruptions,
        backchannels=backchannels,
        today=today,
        best=next(_improvements(material, today, enough_for, targets, is_cascade=is_cascade), today),
        enough_for=enough_for,
        grid=tuple(_outcomes(material, silences_ms, thresholds_ms, targets)) if with_grid else (),
    )


def replay(material: Material, end_silence_ms: int, interrupt_min_ms: int, targets: Targets) -> ReplayResult:
    return next(_outcomes(material, [end_silence_ms], [interrupt_min_ms], targets))


def shortest_safe_silence_ms(material: Material) -> int:
    """The shortest window that cuts none of these callers off, even if their pauses are a little longer."""
    windows_ms = range(LEAST_SILENCE_MS, SILENCES_MS[-1], 100)
    return next((ms for ms in windows_ms if not _cut_off(material.turns, ms, MARGIN_MS / 1000)), SILENCES_MS[-1])


def _outcomes(
    material: Material, silences_ms: Sequence[int], thresholds_ms: Sequence[int], targets: Targets
) -> Iterator[ReplayResult]:
    """Once a window outlasts all of a sound's pauses, longer ones treat it alike, so it is replayed no more."""
    ignored, false_stops = dict.fromkeys(thresholds_ms, 0), dict.fromkeys(thresholds_ms, 0)
    broken = list(material.sounds)
    for silence_ms in sorted(silences_ms):
        settled = [sound for sound in broken if not sound.pauses_for(silence_ms / 1000)]
        broken = [sound for sound in broken if sound.pauses_for(silence_ms / 1000)]
        # No voice is speaking during a turn, so the threshold has no part in it.
        wait_s, cut_off = _median_wait_s(material, silence_ms), _cut_off(material.turns, silence_ms)
        for threshold_ms in thresholds_ms:
            rules = TurnRules(silence_ms, threshold_ms)
            ignored[threshold_ms] += _ignored(settled, rules, targets)
            false_stops[threshold_ms] += _false_stops(settled, rules)
            yield ReplayResult(
                end_silence_ms=silence_ms,
                interrupt_min_ms=threshold_ms,
                median_wait_s=wait_s,
                cut_off=cut_off,
                ignored_interruptions=ignored[threshold_ms] + _ignored(broken, rules, targets),
                false_stops=false_stops[threshold_ms] + _false_stops(broken, rules),
            )


def _decisions(spans: Sequence[Span], rules: TurnRules, *, voice_speaking: bool) -> Iterator[tuple[Decision, float]]:
    """Each decision, with the time at which the caller's next sound begins or began."""
    taker = TurnTaker(rules)
    for start_s, end_s in spans:
        for until_s, speaking in ((start_s, False), (end_s, True)):
            for decision in taker.hear(until_s, speaking=speaking, voice_speaking=voice_speaking):
                yield decision, start_s


def _median_wait_s(material: Material, silence_ms: float) -> float | None:
    return round(median(pace.wait_s(silence_ms / 1000) for pace in material.paces), 3) if material.paces else None


def _cut_off(turns: Iterable[CallerTurn], silence_ms: float, margin_s: float = 0) -> int:
    """Ending a turn early does no harm unless the reply is heard before the caller goes on."""
    rules = TurnRules(silence_ms - 1000 * margin_s, 0)
    window_s = rules.end_silence_ms / 1000

    def wait_s(turn: CallerTurn, pause_start_s: float) -> float:
        return turn.pace.wait_s(max(silence_ms / 1000, turn.least_window_s(pause_start_s)))

    return sum(
        any(
            decision.move is Move.FINISHED
            and decision.speech_end_s + wait_s(turn, decision.speech_end_s) < goes_on_s + margin_s
            for decision, goes_on_s in _decisions(turn.spans, rules, voice_speaking=False)
        )
        for turn in turns
        if turn.pauses_for(window_s) and turn.pauses_for(turn.pace.wait_s(silence_ms / 1000) - margin_s)
    )


def _talk_over_s(sound: SoundOverAgent, rules: TurnRules) -> float:
    decisions = _decisions(sound.spans, rules, voice_speaking=True)
    stops_s = (decision.at_s - sound.spans[0][0] for decision, _ in decisions if decision.move is Move.INTERRUPTED)
    prompt_stop_s = sound.prompt_stop_s if rules.may_stop_at_once else math.inf
    return min(next(stops_s, math.inf), prompt_stop_s, sound.voice_left_s)


def _ignored(sounds: Iterable[SoundOverAgent], rules: TurnRules, targets: Targets) -> int:
    return sum(sound.is_interruption and _talk_over_s(sound, rules) > targets.ignored_after_s for sound in sounds)


def _false_stops(sounds: Iterable[SoundOverAgent], rules: TurnRules) -> int:
    return sum(not sound.is_interruption and _talk_over_s(sound, rules) < sound.voice_left_s for sound in sounds)


def _improvements(
    material: Material, today: ReplayResult, keys: Sequence[str], targets: Targets, *, is_cascade: bool
) -> Iterator[ReplayResult]:
    """Best first. The margin only ranks them: on these very callers, each is at least as good as today."""
    silences_ms = _ranked_silences_ms(material, today, targets) if "end_silence_ms" in keys else [today.end_silence_ms]
    for silence_ms in silences_ms:
        unmoved = replay(material, silence_ms, today.interrupt_min_ms, targets)
        thresholds_ms = [today.interrupt_min_ms]
        if "interrupt_min_ms" in keys:
            thresholds_ms = _ranked_thresholds_ms(material, unmoved, targets)
            if is_cascade:
                thresholds_ms = _keeping_the_prompt_stop(thresholds_ms, today.interrupt_min_ms)
        for outcome in (replay(material, silence_ms, ms, targets) for ms in thresholds_ms):
            # Making callers speak for longer to be heard must spare them some fault.
            is_in_vain = (
                outcome.interrupt_min_ms > today.interrupt_min_ms and outcome.overlap_faults == unmoved.overlap_faults
            )
            if outcome.overlap_faults <= min(today.overlap_faults, unmoved.overlap_faults) and not is_in_vain:
                yield outcome


def _ranked_silences_ms(material: Material, today: ReplayResult, targets: Targets) -> list[int]:
    def cost(silence_ms: int, margin_s: float = 0) -> tuple[bool, float]:
        wait_s = _median_wait_s(material, silence_ms) or silence_ms / 1000
        cut_off_share = _cut_off(material.turns, silence_ms, margin_s) / len(material.turns)
        # The window breaks ties: where the model is the slower, a longer one would gain nothing today.
        return wait_s > targets.reply_s, wait_s + CUT_OFF_COSTS_S * cut_off_share + silence_ms / 1e6

    today_costs = cost(today.end_silence_ms)
    no_worse_ms = [ms for ms in SILENCES_MS if ms >= LEAST_SILENCE_MS and cost(ms) < today_costs]
    return sorted(
        [today.end_silence_ms, *no_worse_ms], key=lambda ms: (ms < LEAST_SILENCE_MS, cost(ms, MARGIN_MS / 1000))
    )


def _ranked_thresholds_ms(material: Material, unmoved: ReplayResult, targets: Targets) -> list[int]:
    def cost(threshold_ms: int) -> float:
        faults = _ignored(material.sounds, TurnRules(unmoved.end_silence_ms, threshold_ms + MARGIN_MS), targets)
        faults += _false_stops(material.sounds, TurnRules(unmoved.end_silence_ms, threshold_ms - MARGIN_MS))
        return OVERLAP_FAULT_COSTS_S * faults / len(material.sounds) + TALK_OVER_COSTS * threshold_ms / 1000

    offered_ms = {unmoved.interrupt_min_ms, *(ms for ms in THRESHOLDS_MS if ms >= LEAST_THRESHOLD_MS)}
    return sorted(offered_ms, key=lambda ms: (ms < LEAST_THRESHOLD_MS, cost(ms)))


def _keeping_the_prompt_stop(ranked_ms: Sequence[int], today_ms: int) -> list[int]:
    """A longer threshold ends the cascade's stop for a short “Stop!”, which few calls show the worth of."""
    capped_ms = [min(ms, USUAL_INTERRUPT_MIN_MS) for ms in ranked_ms]
    return list(dict.fromkeys([*capped_ms, *(ranked_ms if today_ms > USUAL_INTERRUPT_MIN_MS else ())]))
