"""What the review templates show, worked out in Python so that the page and the HTML report agree."""

from collections.abc import Iterator, Sequence
from typing import Any

from calls.record.snapshot import Snapshot
from reviews.analysis.figures import figures_of
from reviews.display.accounts import account_facts, tool_outcome
from reviews.display.charts import wait_chart, wait_tone, waveform
from reviews.display.figures import (
    before_and_after,
    check_tone,
    clock,
    score_tone,
    seconds,
    standing,
    tally,
    worst_first,
)
from reviews.report import Finding, Proved, Recommendation, Report
from reviews.timeline import DecidedBy, OverlapKind
from voicelab.profiles.controls import ENGINE_NAMES, display_value
from voicelab.profiles.controls.platforms import platform_name

FINDINGS_SHOWN_A_GROUP = 4
VERDICT_TONES = {Proved.CONFIRMED: "good", Proved.CONTRADICTED: "bad", Proved.NOT_EXERCISED: ""}
OUTCOME_TONES = {"passed": "good", "failed": "bad", "not_exercised": "warn", "played": ""}
JUDGES = {DecidedBy.SOUND: "by sound", DecidedBy.WORDS: "by its words", DecidedBy.OPERATOR: "by an operator"}


def lay_out(report: Report, snapshot: Snapshot, peaks: Sequence[Sequence[float]] = ()) -> dict[str, Any]:
    summary = report.summary
    return {
        "report": report,
        "tally": tally(report),
        "checks": [
            {"check": check, "tone": check_tone(check), "moment": "" if check.at_s is None else clock(check.at_s)}
            for check in worst_first(report)
        ],
        "figures": figures_of(report),
        "length": clock(report.duration_s)[:-2],
        "score_tone": score_tone(report.score),
        "median": seconds(summary.median_wait_s),
        "median_tone": wait_tone(summary.median_wait_s, summary),
        "p95": seconds(summary.p95_wait_s),
        "medians_apart": [(group, seconds(wait_s)) for group, wait_s in summary.medians_apart_s.items()],
        "waveform": waveform(report, peaks) if peaks else None,
        "waits": wait_chart(report),
        "groups": list(_groups(report)),
        "overlaps": _overlaps(report),
        "overlap_kinds": list(OverlapKind),
        "transcript": [{"line": line, "moment": clock(line.at_s)} for line in report.transcript],
        "tools": [
            {"tool": tool, "moment": clock(tool.at_s), "outcome": tool_outcome(tool)} for tool in report.tool_calls
        ],
        "account": (told := report.platform_account)
        and {"platform": platform_name(told.reported_by), "facts": list(account_facts(told))},
        "proofs": [
            {
                "proof": proof,
                "value": display_value(proof.key, proof.value),
                "verdict": proof.verdict.replace("_", " "),
                "tone": VERDICT_TONES[proof.verdict],
            }
            for proof in report.proofs
        ],
        "steps": [
            {"step": step, "outcome": step.outcome.replace("_", " "), "tone": OUTCOME_TONES[step.outcome]}
            for step in report.steps
        ],
        "snapshot": snapshot,
        "facts": list(_facts(snapshot)),
        "settings": _settings(snapshot),
    }


def _groups(report: Report) -> Iterator[dict[str, Any]]:
    """Findings stand above the one change that addresses them. Those with no change come last."""
    by_change: dict[Recommendation | None, list[Finding]] = {}
    for finding in sorted(report.findings, key=lambda finding: finding.change is None):
        by_change.setdefault(finding.change, []).append(finding)
    for change, findings in by_change.items():
        rows = [
            {
                "finding": finding,
                "moment": "" if finding.at_s is None else clock(finding.at_s),
                "standing": standing(finding),
            }
            for finding in findings
        ]
        shown = FINDINGS_SHOWN_A_GROUP if len(rows) > FINDINGS_SHOWN_A_GROUP + 1 else len(rows)
        group: dict[str, Any] = {"shown": rows[:shown], "folded": rows[shown:], "change": change}
        if change:
            group["before"], group["after"] = before_and_after(change)
            group["platform"] = change.platform and platform_name(change.platform)
            group["finding_number"] = report.findings.index(findings[0])
        yield group


def _overlaps(report: Report) -> list[dict[str, Any]]:
    return [
        {"overlap": overlap, "moment": clock(overlap.at_s), "judge": JUDGES[overlap.judged_by]}
        for overlap in sorted((*report.interruptions, *report.backchannels), key=lambda overlap: overlap.at_s)
    ]


def _facts(snapshot: Snapshot) -> Iterator[tuple[str, object]]:
    facts = {
        "Engine": snapshot.engine and ENGINE_NAMES.get(snapshot.engine, "An agent hosted elsewhere"),
        "Agent": snapshot.agent or snapshot.agent_url,
        "Agent's version": snapshot.agent_version,
        "Tags": ", ".join(snapshot.tags),
        "Platform": snapshot.platform and platform_name(snapshot.platform),
        "Draft": snapshot.draft and f"{snapshot.draft.name}, revision {snapshot.draft.revision}",
        "Profile revision": snapshot.profile_revision,
        "Scenario": (snapshot.scenario or {}).get("name"),
        "Purpose": snapshot.purpose,
        "Line": snapshot.line,
        "Contact": snapshot.contact,
        "Language": snapshot.language,
        **{f"{role.capitalize()} model": model for role, model in sorted(snapshot.models.items())},
        "Reranker": snapshot.reranker,
        "Instructions": snapshot.instructions_chars and f"{snapshot.instructions_chars:,} characters",
    }
    yield from ((name, value) for name, value in facts.items() if value)
    targets = snapshot.targets
    yield "Targets", f"reply {targets.reply_s:g} s, slow {targets.slow_s:g} s, ignored {targets.ignored_after_s:g} s"


def _settings(snapshot: Snapshot) -> dict[str, list[tuple[str, str, str]]]:
    rows = [(key, display_value(key, item.value), item.source) for key, item in sorted(snapshot.settings.items())]
    return {
        "chosen": [row for row in rows if row[2] != "builtin"],
        "built_in": [row for row in rows if row[2] == "builtin"],
    }
