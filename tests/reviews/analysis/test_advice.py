"""What holds of the advice on every platform, whatever happened on the call."""

import random
from collections import defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calls.record.events import WaitStage
from calls.record.snapshot import Snapshot
from reviews.analysis.platforms import read_settings
from reviews.timeline import OverlapKind
from tests.support.conversation import Conversation, codes, lab_snapshot, move, only
from voicelab.profiles.controls import CONTROLS, ENGINE_NAMES
from voicelab.profiles.controls.platforms import PLATFORMS
from voicelab.profiles.controls.values import Between, Flag, OneOf

SEEDED = settings(max_examples=60, derandomize=True, deadline=None)
SEEDS = st.integers(0, 10**6)
AGENTS = [*PLATFORMS, *ENGINE_NAMES, "unknown"]
WAIT_CODES = ("slow_reply", "median_over_target")
TURN_TAKING = [key for key in CONTROLS if key.startswith(("interrupt", "early_", "end_silence", "noise", "clause"))]
WINDOWS = {"end_silence_ms", "early_end_of_turn"} | {
    setting.name for platform in PLATFORMS.values() for setting in platform.standing_for("end_silence_ms")
}


def any_value(rng, allowed):
    if isinstance(allowed, Between):
        value = rng.uniform(allowed.low, min(allowed.high, 5) if allowed.unit == "s" else allowed.high)
        return round(value) if allowed.whole else round(value, 1)
    return rng.choice(allowed.options if isinstance(allowed, OneOf) else [True, False])


def exported(platform, values=None):
    """The snapshot of an export that holds these settings, by the platform's names."""
    document = {}
    for name, value in (values or {}).items():
        *parents, last = (PLATFORMS[platform].setting(name).exported_as or name).split(".")
        level = document
        for parent in parents:
            level = level.setdefault(parent, {})
        level[last] = value
    return Snapshot(platform=platform, settings=read_settings(PLATFORMS[platform], document))


def any_set_up(rng, agent):
    """A snapshot, and the value that each setting has or, with audio alone, most likely has."""
    if agent in ENGINE_NAMES:
        chosen = {key: any_value(rng, CONTROLS[key].allowed) for key in TURN_TAKING if rng.random() < 0.3}
        snapshot = lab_snapshot(agent, **chosen)
        return snapshot, {key: item.value for key, item in snapshot.settings.items()}
    if agent not in PLATFORMS:
        return Snapshot(), {}
    declared = [item for item in PLATFORMS[agent].settings if isinstance(item.allowed, Between | Flag | OneOf)]
    defaults = {item.name: item.default for item in declared}
    if rng.random() < 0.3:
        return Snapshot(platform=agent), defaults
    chosen = {item.name: any_value(rng, item.allowed) for item in declared if rng.random() < 0.3}
    return exported(agent, chosen), defaults | chosen


def any_call(rng):
    call = Conversation(logged=rng.random() < 0.5)

    def staged():
        stages_ms = {stage: rng.choice([100, 500, 1500, 3000]) for stage in rng.sample(list(WaitStage), 3)}
        call.turn(sum(stages_ms.values()) / 1000 + rng.choice([0, 3]), stages_ms=stages_ms)

    scenes = [
        staged,
        lambda: call.turns(rng.randint(1, 4), rng.uniform(0.4, 7)),
        lambda: call.put_off(rng.choice([None, 2, 6])),
        lambda: call.interruption(rng.uniform(0.5, 5), rng.choice([None, "Stop.", "wait, listen to me"])),
        lambda: call.backchannel(rng.choice(["yeah", "okay sure"]), stops=True, lasts_s=rng.uniform(0.2, 0.9)),
        lambda: call.backchannel(None, stops=True, kind=OverlapKind.NOISE),
        lambda: call.cut_in(rng.uniform(0.3, 1.9)),
        lambda: call.unanswered(6, rng.choice([None, "Where is it?"])),
        lambda: call.turn(answer=rng.choice([None, "Which day?", "It is done."])).silence(rng.uniform(8, 20)),
        lambda: call.turn(answer="Great question, we open at nine.").turn(answer="Great question, we open at nine."),
        lambda: call.turn(ask="When do you open?", answer="हम सुबह नौ बजे खुलते हैं"),
    ]
    for scene in rng.choices(scenes, k=rng.randint(1, 6)):
        scene()
    return call


def direction(change, values):
    present = values.get(change.key)
    options = getattr(allowed_for(change), "options", None)
    if present is None or (isinstance(present, str) and not options):
        return change.to
    return options.index(change.to) > options.index(present) if options else change.to > present


def allowed_for(change):
    return (PLATFORMS[change.platform].setting(change.key) if change.platform else CONTROLS[change.key]).allowed


@pytest.mark.parametrize("agent", AGENTS)
@SEEDED
@given(SEEDS)
def test_a_change_is_new_allowed_and_opposed_by_no_other_and_no_fault_goes_without_advice(agent, seed):
    rng = random.Random(seed)
    snapshot, values = any_set_up(rng, agent)

    report = any_call(rng).review(snapshot)

    directions = defaultdict(set)
    for finding in report.findings:
        assert finding.change or finding.advice or not finding.scored
        if (change := finding.change) and not change.added_line:
            assert change.to not in (change.present, values.get(change.key))
            assert change.present in (None, values.get(change.key))
            assert allowed_for(change).check(change.to) == change.to
            assert change.platform == snapshot.platform
            directions[change.key].add(direction(change, values))
    assert all(len(ways) == 1 for key, ways in directions.items() if key in values)
    unheeded = {proof.key for proof in report.proofs if proof.verdict == "contradicted"}
    assert not unheeded & directions.keys()


@pytest.mark.parametrize("agent", AGENTS)
@SEEDED
@given(SEEDS)
def test_a_change_to_a_wait_is_for_a_part_that_the_finding_names(agent, seed):
    rng = random.Random(seed)

    report = any_call(rng).review(any_set_up(rng, agent)[0])

    for finding in report.findings:
        if finding.code in WAIT_CODES and finding.change:
            said = f"{finding.evidence} {finding.advice}"
            assert "cannot explain" not in said
            if finding.change.key in WINDOWS:
                assert "end-of-speech silence" in said or "window may be the cause" in said
            if finding.change.added_line:
                assert "no stage explains" not in said
                assert "unknown" not in said


@pytest.mark.parametrize("agent", AGENTS)
@SEEDED
@given(SEEDS)
def test_a_quick_reply_rules_out_the_window_and_leaves_nothing_to_change(agent, seed):
    rng, call = random.Random(seed), Conversation()
    waits_s = [rng.uniform(0.3, 0.9), *(rng.uniform(4.1, 9) for _ in range(rng.randint(2, 6)))]
    for wait_s in rng.sample(waits_s, len(waits_s)):
        call.turn(wait_s)

    findings = [finding for finding in call.review(any_set_up(rng, agent)[0]).findings if finding.code in WAIT_CODES]

    assert len(findings) == len(waits_s)
    assert all(finding.change is None and "Look" in finding.advice for finding in findings)


@pytest.mark.parametrize("platform", PLATFORMS.values(), ids=PLATFORMS)
def test_each_declared_setting_stands_for_a_real_control_and_allows_its_own_values(platform):
    for setting in platform.settings:
        assert setting.control is None or setting.control in CONTROLS
        assert all(platform.setting(name) for name in setting.overridden_by)
        for value in (setting.default, setting.least_for_unfinished, *setting.steps):
            assert value is None or setting.allowed.check(value) == value


@pytest.mark.parametrize("snapshot", [Snapshot(platform="retell"), exported("retell")])
def test_a_retell_user_is_not_told_to_set_the_defaults(snapshot):
    slow, deaf = Conversation().turns(3, 3.0).review(snapshot), Conversation().interruption(3).review(snapshot)

    assert slow.changes == deaf.changes == []
    assert "already its quickest" in only(slow, "median_over_target").advice
    assert "already its highest" in only(deaf, "ignored_interruption").advice


@pytest.mark.parametrize(
    ("snapshot", "expected"),
    [
        (Snapshot(), ("end_silence_ms", None, 500)),
        (Snapshot(platform="elevenlabs"), ("conversation_config.turn.turn_eagerness", None, "eager")),
        (Snapshot(platform="pipecat"), ("SmartTurnParams.stop_secs", None, 1.5)),
        (
            exported("livekit", {"turn_handling.endpointing.min_delay": 2.8, "turn_handling.endpointing.max_delay": 6}),
            ("turn_handling.endpointing.min_delay", 2.8, 0.5),
        ),
    ],
)
def test_when_every_reply_is_late_the_window_is_offered_in_the_platforms_own_terms(snapshot, expected):
    assert move(only(Conversation().turns(3, 3.0).review(snapshot), "median_over_target")) == expected


def test_a_window_too_short_to_explain_the_wait_is_not_offered_though_no_reply_was_quick():
    assert Conversation().turn(5.4).review(exported("vapi")).changes == []


@pytest.mark.parametrize(
    ("platform", "expected"),
    [
        ("vapi", ("startSpeakingPlan.transcriptionEndpointingPlan.onPunctuationSeconds", 0.1, 1.1)),
        ("retell", ("responsiveness", 1.0, 0.7)),
        ("elevenlabs", ("conversation_config.turn.turn_eagerness", "normal", "patient")),
        ("livekit", ("turn_handling.endpointing.min_delay", 0.5, 1.1)),
    ],
)
def test_cutting_in_lengthens_the_platforms_shortest_window(platform, expected):
    assert move(only(Conversation().cut_in(0.9).review(exported(platform)), "cut_in")) == expected


def test_a_threshold_that_the_caller_outlasted_is_not_blamed_for_ignoring_them():
    finding = only(Conversation().interruption(3).review(exported("livekit")), "ignored_interruption")

    assert finding.change is None
    assert "In LiveKit, check" in finding.advice


def test_a_setting_that_was_not_honoured_is_not_also_changed():
    report = Conversation().backchannel(stops=True, lasts_s=0.8).review(lab_snapshot(interrupt_min_ms=800))

    assert (codes(report), report.changes) == (["false_stop", "setting_not_honoured"], [])
