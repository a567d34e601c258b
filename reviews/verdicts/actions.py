"""Checks on what the agent did: its tools, a transfer, and hanging up."""

import json
import re
from collections.abc import Iterator

from calls.checks.kinds import ToolCheck
from calls.checks.meaning import same_meaning
from calls.record.events import AgentSaid, CallerSaid, Ended, PlatformReported, ToolCalled, Transferred
from reviews.analysis.phrases import quoted
from reviews.analysis.reconcile import ReconciledCall, rounded_s
from reviews.report import CheckKind, CheckResult
from reviews.verdicts.parts import Part

# In the words of Vapi, Retell and ElevenLabs.
TRANSFER_REASON = re.compile(r"assistant-forwarded-call|.*hook-executed-transfer|call_transfer|transfer_bridged")
TRANSFER_TOOL = re.compile(r"transfer_?(call|to_?(number|human|operator|person))", re.IGNORECASE)
HANG_UP_REASON = re.compile(r"assistant-ended-call|assistant-said-end-call-phrase|agent_hangup|end_call tool")
NO_EVENTS = "The agent reported no events, so what it did is not known."


def _reports_events(call: ReconciledCall) -> bool:
    return call.ran_in_lab or any(call.events(kind) for kind in (ToolCalled, AgentSaid, CallerSaid))


def check_tool(call: ReconciledCall, part: Part, check: ToolCheck) -> CheckResult:
    def result(passed: bool | None, evidence: str, tool: ToolCalled | None = None) -> CheckResult:
        return CheckResult(
            kind=CheckKind.TOOL,
            label=f"calls {check.name}",
            subject=check.name,
            passed=passed,
            evidence=evidence,
            at_s=rounded_s(tool.at_s) if tool else None,
        )

    tools = [tool for tool in call.events(ToolCalled) if part.holds(tool.at_s)]
    tries = [(tool, list(_faults(tool, check, call.language))) for tool in tools if tool.name == check.name]
    if not tries:
        others = ", ".join(dict.fromkeys(tool.name for tool in tools))
        evidence = f"It called only {others}." if others else "It reported no call of any tool."
        return result(False, evidence) if _reports_events(call) else result(None, NO_EVENTS)
    tool, faults = min(reversed(tries), key=lambda tried: len(tried[1]))
    if faults:
        return result(False, " ".join(faults), tool)
    if check.arguments and _arguments(tool) is None:
        return result(None, f"Its arguments were not reported as a whole JSON object: {quoted(tool.arguments)}.", tool)
    return result(True, f"Called with {quoted(tool.arguments, 200)}." if tool.arguments else "Called.", tool)


def _arguments(tool: ToolCalled) -> dict[str, object] | None:
    try:
        given = json.loads(tool.arguments)
    except (ValueError, RecursionError):
        return None
    return given if isinstance(given, dict) else None


def _faults(tool: ToolCalled, check: ToolCheck, language: str) -> Iterator[str]:
    if tool.failed:
        yield f"It failed: {quoted(tool.result or 'no cause given', 200)}."
    if (given := _arguments(tool)) is None:
        return
    for name, wanted in check.arguments.items():
        if name not in given:
            yield f"It was given no {name}."
        elif not _agrees(given[name], wanted, language):
            yield f"Its {name} was {quoted(_text(given[name]))}, not {quoted(_text(wanted))}."


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _agrees(given: object, wanted: object, language: str) -> bool:
    if isinstance(wanted, dict):
        return isinstance(given, dict) and all(
            key in given and _agrees(given[key], value, language) for key, value in wanted.items()
        )
    if isinstance(wanted, list):
        return (
            isinstance(given, list)
            and len(given) == len(wanted)
            and all(_agrees(*pair, language) for pair in zip(given, wanted, strict=True))
        )
    one, other = _text(given), _text(wanted)
    # Speech has no minus sign, but an argument has.
    return one.startswith("-") == other.startswith("-") and same_meaning(one, other, language)


def _sign_of_transfer(call: ReconciledCall) -> tuple[str, float | None] | None:
    for event in call.events(Transferred):
        return f"It transferred the call{f' to {quoted(event.to)}' if event.to else ''}.", rounded_s(event.at_s)
    for told in call.events(PlatformReported):
        if TRANSFER_REASON.match(told.ended_reason):
            return f"The platform gives the reason {quoted(told.ended_reason)}.", None
    for tool in call.events(ToolCalled):
        if TRANSFER_TOOL.fullmatch(tool.name) and not tool.failed:
            return f"It called {tool.name}.", rounded_s(tool.at_s)
    return None


def check_transfer(call: ReconciledCall, wanted: bool) -> CheckResult:
    sign = _sign_of_transfer(call)
    is_known = bool(sign or _reports_events(call) or _platforms_reason(call))
    evidence, at_s = sign or ("It reported no transfer." if is_known else NO_EVENTS, None)
    return CheckResult(
        kind=CheckKind.TRANSFERRED,
        label="transfers the call" if wanted else "does not transfer the call",
        passed=bool(sign) == wanted if is_known else None,
        evidence=evidence,
        at_s=at_s,
    )


def _platforms_reason(call: ReconciledCall) -> str:
    return next((told.ended_reason for told in call.events(PlatformReported)), "")


def check_ending(call: ReconciledCall, wanted: bool) -> CheckResult:
    by_agent: bool | None
    if ended := call.events(Ended):
        by_agent, at_s = ended[0].by == "voice", rounded_s(ended[0].at_s)
        evidence = "The agent hung up." if by_agent else f"It was ended by the {ended[0].by.replace('_', ' ')}."
    elif reason := _platforms_reason(call):
        by_agent, at_s = bool(HANG_UP_REASON.match(reason)), None
        evidence = f"The platform gives the reason {quoted(reason)}."
    else:
        by_agent, at_s, evidence = None, None, "Who ended the call was not reported."
    return CheckResult(
        kind=CheckKind.ENDED_BY_AGENT,
        label="ends the call" if wanted else "leaves the caller to end the call",
        passed=None if by_agent is None else by_agent == wanted,
        evidence=evidence,
        at_s=at_s,
    )
