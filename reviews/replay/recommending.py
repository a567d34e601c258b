"""Gives a review's turn-taking recommendations the values that a replay of the same call supports."""

from calls.record.snapshot import Snapshot
from reviews.replay.grid import REPLAYED, WhatIf, what_if
from reviews.replay.material import Material
from reviews.report import Finding, Report


def with_replayed_values(report: Report, material: Material, snapshot: Snapshot) -> Report:
    """Only the call's own audio is replayed, so that a review still depends on nothing outside its record."""
    silence_ms, threshold_ms = snapshot.value("end_silence_ms"), snapshot.value("interrupt_min_ms")
    if snapshot.engine != "cascade" or not (isinstance(silence_ms, int) and isinstance(threshold_ms, int)):
        return report
    if not any(change.key in REPLAYED for change in report.changes):
        return report
    replayed = what_if(material, silence_ms, threshold_ms, snapshot.targets, with_grid=False)
    return report.model_copy(update={"findings": tuple(_replayed(finding, replayed) for finding in report.findings)})


def _replayed(finding: Finding, replayed: WhatIf) -> Finding:
    change = finding.change
    if change is None or (to := replayed.changes.get(change.key)) is None:
        return finding
    present = getattr(replayed.today, change.key)
    if (to > present) != (float(change.to) > present):
        return finding
    side_effect = f"{change.side_effect} The value is from a replay of {replayed.evidence}."
    return finding.model_copy(update={"change": change.model_copy(update={"to": to, "side_effect": side_effect})})
