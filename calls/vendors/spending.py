"""A paid call's likely cost, and the daily cap."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db.models import Sum
from django.urls import reverse
from django.utils import timezone

from calls.models import Call
from calls.record.events import USAGE_KINDS
from calls.record.snapshot import Snapshot
from calls.scenarios.script import Script
from calls.vendors.ledger import used_since
from calls.vendors.models import DailyCap
from calls.vendors.pricing import PriceList, Tariff, Used
from voicelab.workspaces.models import Workspace
from voicelab.workspaces.needs_you import raise_item

SECONDS_A_STEP = 12
PERSONS_CALL_S = 180
RECENT_CALLS = 20
WARN_AT_SHARE = 0.5
# Before a workspace has calls to go by. Each turn reads the whole conversation again, hence the inputs.
GUESSED_TOKENS_A_MINUTE = {
    "input_text_tokens": 6000,
    "output_text_tokens": 200,
    "input_audio_tokens": 4000,
    "output_audio_tokens": 800,
    "transcribed_s": 30,
    "spoken_chars": 500,
}


class OverCap(ValidationError):
    pass


@dataclass(frozen=True)
class Estimate:
    dollars: float
    duration_s: float
    basis: str

    def __str__(self) -> str:
        return f"This call will likely cost ${self.dollars:.2f}, for about {self.duration_s:.0f} s {self.basis}."


def likely_cost(workspace_id: int, snapshot: Snapshot, source: str) -> Estimate | None:
    """None for a call that costs nothing."""
    engine = snapshot.service
    tariff = PriceList.of(workspace_id).tariff(engine, source, snapshot.on_paid_servers)
    if not tariff.is_paid:
        return None
    script = Script.model_validate(snapshot.scenario) if snapshot.scenario else None
    duration_s = SECONDS_A_STEP * script.likely_turns if script else PERSONS_CALL_S
    dollars_a_minute, is_measured = _dollars_a_minute(workspace_id, engine, tariff)
    if tariff.is_assumed:
        basis = "at an assumed price (enter yours under Prices)"
    else:
        basis = f"at your prices, with tokens {'as on recent calls' if is_measured else 'guessed'}"
    return Estimate(dollars_a_minute * duration_s / 60, duration_s, basis)


def _dollars_a_minute(workspace_id: int, engine: str, tariff: Tariff) -> tuple[float, bool]:
    metered = Call.objects.filter(workspace=workspace_id, engine=engine, duration_s__gt=0, input_text_tokens__gt=0)
    used = metered[:RECENT_CALLS].aggregate(**{f"all_{name}": Sum(name) for name in ("duration_s", *USAGE_KINDS)})
    if not (duration_s := used["all_duration_s"]):
        return tariff.cost(60, GUESSED_TOKENS_A_MINUTE), False
    return tariff.cost(duration_s, {kind: used[f"all_{kind}"] for kind in USAGE_KINDS}) * 60 / duration_s, True


def cost_of(usage: Iterable[Used], prices: PriceList) -> float:
    """In dollars."""
    return sum(
        prices.tariff(used.engine, used.source, used.on_paid_servers).cost(used.duration_s, used.tokens)
        for used in usage
    )


def is_real(source: str, is_test: bool) -> bool:
    """A member of the public on the telephone."""
    return source == Call.Source.PHONE and not is_test


def left_today(workspace_id: int, *, real: bool = False, with_promises: bool = True) -> float:
    """Dollars under the cap, or under real callers' own ceiling if they have one.

    With promises, a call that is still open counts for at least its likely cost.
    """
    cap = DailyCap.of(workspace_id)

    def counts(call: Used | Call) -> bool:
        return cap.real_dollars is None or is_real(call.source, call.is_test) == real

    prices = PriceList.of(workspace_id)
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    today = Call.objects.filter(workspace=workspace_id, started_at__gte=midnight)
    spent = cost_of(filter(counts, used_since(workspace_id, midnight)), prices)
    if with_promises:
        for call in filter(counts, today.filter(status__in=Call.OPEN, likely_cost__isnull=False).defer("snapshot")):
            tokens = {kind: getattr(call, kind) for kind in USAGE_KINDS}
            so_far = prices.tariff(call.engine, call.source, call.on_paid_servers).cost(call.duration_s, tokens)
            spent += max(0, (call.likely_cost or 0) - so_far)
    return _ceiling(cap, real=real) - spent


def _ceiling(cap: DailyCap, *, real: bool) -> float:
    return float(cap.real_dollars if real and cap.real_dollars is not None else cap.dollars)


def ensure_within_cap(workspace: Workspace, estimate: Estimate, *, real: bool) -> None:
    """Call it in the transaction that opens the call, so that two calls cannot both take the last dollar."""
    Workspace.objects.select_for_update(no_key=True).get(pk=workspace.pk)
    if estimate.dollars > (left := left_today(workspace.pk, real=real)):
        raise OverCap(f"{estimate} Only ${max(0, left):.2f} is left under today's cap, which is set under Daily cap.")
    ceiling = _ceiling(DailyCap.of(workspace.pk), real=real)
    if real and left - estimate.dollars <= (1 - WARN_AT_SHARE) * ceiling:
        raise_item(
            workspace,
            "daily-cap-near",
            "Half of today's spending ceiling is used",
            f"On {timezone.localdate()}, calls used half of the ${ceiling:.2f} past which real callers are turned "
            "away. Raise it under Daily cap, and enter your own rates under Prices if you have not.",
            link=reverse("admin:vendors_dailycap_changelist"),
        )


def report_refusal(workspace: Workspace) -> None:
    raise_item(
        workspace,
        "daily-cap",
        "A caller was turned away by the daily cap",
        f"The cap on spending was reached on {timezone.localdate()}. Calls resume at midnight, or if it is raised.",
        link=reverse("admin:vendors_dailycap_changelist"),
    )
