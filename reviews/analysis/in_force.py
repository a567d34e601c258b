"""Which of an outside agent's settings were in force: those that it confirmed, or that its behaviour proved."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from calls.record.events import Event, SettingsExchanged
from calls.record.snapshot import Setting, SettingValue, Snapshot
from reviews.analysis.platforms import platform_of
from reviews.report import Proof, Proved
from voicelab.profiles.controls import CONTROLS
from voicelab.profiles.controls.platforms import PLATFORMS, Platform
from voicelab.profiles.sources import BUILTIN

REPORTED = "reported"
QUOTED_CHARS = 80


def with_reported(snapshot: Snapshot, events: Sequence[Event]) -> Snapshot:
    """What an outside agent said of itself, in the Lab's names or its platform's, over what it was given."""
    if snapshot.engine != "outside":
        return snapshot
    reports = [event for event in events if isinstance(event, SettingsExchanged)]
    key = snapshot.platform or next((report.platform for report in reports if report.platform in PLATFORMS), None)
    platform = PLATFORMS.get(key or "")
    settings = as_kept(platform, snapshot.settings)
    for report in reports:
        settings |= {name: Setting(value=value, source=REPORTED) for name, value in _read(platform, report.settings)}
    return snapshot.model_copy(update={"platform": key, "settings": settings})


def as_kept(platform: Platform | None, settings: Mapping[str, Setting]) -> dict[str, Setting]:
    """An agent whose platform was unknown until it answered was sent that platform's names as they were written."""
    own = {setting.name: setting for setting in platform.parameters} if platform else {}
    kept = {name: item for name, item in settings.items() if name not in own}
    for name in own.keys() & settings.keys():
        key, value = own[name].as_kept(settings[name].value)
        kept[key] = Setting(value=value, source=settings[name].source)
    return kept


def _read(platform: Platform | None, said: Mapping[str, object]) -> Iterator[tuple[str, SettingValue]]:
    for key in sorted(said.keys() & CONTROLS.keys()):
        with suppress(ValueError):
            yield key, CONTROLS[key].allowed.check(said[key])
    for setting in platform.settings if platform else ():
        with suppress(ValueError):
            value = setting.allowed.check(said.get(setting.name))
            yield ("instructions", value) if setting.control == "instructions" else setting.as_kept(value)


def settle(given: Snapshot, reported: Snapshot, by_behaviour: Sequence[Proof]) -> tuple[Snapshot, list[Proof]]:
    """For an agent that the Lab called: the snapshot without what is not known to be in force, and a proof of each."""
    if not given.agent_url:
        return reported, list(by_behaviour)
    proofs, settings = {proof.key: proof for proof in by_behaviour}, dict(reported.settings)
    for key, sent in as_kept(platform_of(reported), given.settings).items():
        proofs[key] = _proof(key, sent.value, reported.settings[key], proofs.get(key))
        if settings[key].source != REPORTED and proofs[key].verdict != Proved.CONFIRMED:
            del settings[key]
    return reported.model_copy(update={"settings": settings}), list(proofs.values())


def _proof(key: str, sent: SettingValue, now: Setting, seen: Proof | None) -> Proof:
    verdict, evidence = (seen.verdict, seen.evidence) if seen else (Proved.NOT_EXERCISED, "")
    if now.source != REPORTED:
        evidence = f"It was sent, and the agent did not confirm it. {evidence}"
    elif not _is_same(sent, now.value):
        verdict, evidence, seen = Proved.CONTRADICTED, f"The agent reported {_quoted(now.value)}.", None
    elif verdict == Proved.CONTRADICTED:
        evidence = f"The agent reported this value. {evidence}"
    else:
        verdict, evidence = Proved.CONFIRMED, f"The agent confirmed it. {evidence}"
    return Proof(key=key, value=_quoted(sent), verdict=verdict, evidence=evidence.strip(), at_s=seen and seen.at_s)


def _is_same(sent: SettingValue, reported: SettingValue) -> bool:
    if isinstance(sent, str) or isinstance(reported, str):
        return sent == reported
    return math.isclose(sent, reported, rel_tol=0.01)


def _quoted(value: SettingValue) -> SettingValue:
    return f"{value[:QUOTED_CHARS]}…" if isinstance(value, str) and len(value) > QUOTED_CHARS else value


def known_value(snapshot: Snapshot, control: str) -> int | None:
    """A length of time as the agent is known to have had it, in the control's units. Pass it `with_reported`."""
    platform = platform_of(snapshot)
    timed = [s for s in platform.standing_for(control) if s.scale and not s.least_for_unfinished] if platform else []
    if platform and not (timed and platform.applies(timed[0], snapshot)):
        return None
    item = snapshot.settings.get(timed[0].snapshot_key if timed else control)
    if item is None or isinstance(item.value, str):
        return None
    is_assumed = item.source == BUILTIN and snapshot.engine in (None, "outside")
    if is_assumed or (snapshot.agent_url and item.source != REPORTED):
        return None
    return int(timed[0].to_control(item.value) if timed and not timed[0].same_as_control else item.value)
