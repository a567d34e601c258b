"""What calls cost, at a workspace's prices as they stand now."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from django.db.models import Count, QuerySet, Sum

from calls.models import Call
from calls.record.events import USAGE_KINDS
from calls.vendors.models import LedgerEntry, Price, Vendor

# Stand-ins, in dollars a minute, so that the daily cap holds before any price is entered. They are nobody's list price.
ASSUMED_PER_MINUTE: dict[str, float] = {
    Vendor.OPENAI: 0.30,
    Vendor.GEMINI: 0.30,
    Price.Service.TWILIO: 0.03,
    **dict.fromkeys((Price.Service.VAPI, Price.Service.RETELL, Price.Service.ELEVENLABS), 0.20),
}
ASSUMED_ON_PAID_SERVERS = 0.10
ASSUMED_CACHED_SHARE = 0.1


@dataclass(frozen=True)
class Tariff:
    """The prices that apply to one kind of call."""

    per_minute: float = 0.0
    per_million: Mapping[str, float] = field(default_factory=dict)
    # Some service has no price entered, and a stand-in was used for it.
    is_assumed: bool = False

    @property
    def is_paid(self) -> bool:
        return self.per_minute > 0 or any(self.per_million.values())

    def cost(self, duration_s: float | None, tokens: Mapping[str, float | None]) -> float:
        """In dollars. `tokens` has counts under the names of `USAGE_KINDS`; what was not reported costs nothing."""
        for_tokens = sum(price * (tokens.get(kind) or 0) for kind, price in self.per_million.items())
        return self.per_minute * (duration_s or 0) / 60 + for_tokens / 1e6


@dataclass(frozen=True)
class Used:
    """The sums over calls of one kind."""

    engine: str
    source: str
    is_test: bool
    on_paid_servers: bool
    calls: int
    duration_s: float
    tokens: dict[str, int]


def used_by(calls: QuerySet[Call] | QuerySet[LedgerEntry]) -> list[Used]:
    sums = (Sum(name, default=0) for name in ("duration_s", *USAGE_KINDS))
    kinds: Any = calls.order_by().values_list("engine", "source", "is_test", "on_paid_servers")
    rows = kinds.annotate(**{f"sum_{n}": total for n, total in enumerate([Count("pk"), *sums])})
    return [
        Used(engine, source, is_test, on_paid_servers, count, duration_s, dict(zip(USAGE_KINDS, tokens, strict=True)))
        for engine, source, is_test, on_paid_servers, count, duration_s, *tokens in rows
    ]


@dataclass(frozen=True)
class PriceList:
    prices: Mapping[str, Price]

    @classmethod
    def of(cls, workspace_id: int) -> Self:
        return cls({price.service: price for price in Price.objects.filter(workspace=workspace_id)})

    def tariff(self, engine: str, source: str, on_paid_servers: bool) -> Tariff:
        """For a call's `engine` and `source`. Calls that the Lab did not hold cost it nothing."""
        if source in (Call.Source.IMPORT, Call.Source.EXTERNAL):
            return Tariff()
        services = [engine, Price.Service.TWILIO] if source == Call.Source.PHONE else [engine]
        priced = [self.prices[service] for service in services if service in self.prices]
        assumed = sum(ASSUMED_PER_MINUTE.get(service, 0) for service in services if service not in self.prices)
        if on_paid_servers and engine == Price.Service.CASCADE and engine not in self.prices:
            assumed += ASSUMED_ON_PAID_SERVERS
        rates = [_per_million(price) for price in priced]
        return Tariff(
            per_minute=assumed + sum(float(price.per_minute) for price in priced),
            per_million={kind: sum(rate[kind] for rate in rates) for kind in USAGE_KINDS},
            is_assumed=assumed > 0,
        )


def _per_million(price: Price) -> dict[str, float]:
    """Dollars for a million of each kind of usage. Cached tokens are counted among the input, so theirs is a refund."""
    rates = {
        "transcribed_s": float(price.transcribed_minutes or 0) * 1e6 / 60,
        "spoken_chars": float(price.spoken_chars or 0),
    }
    for medium in ("text", "audio"):
        fresh, cached = float(getattr(price, f"input_{medium}_tokens")), getattr(price, f"cached_{medium}_tokens")
        rates[f"input_{medium}_tokens"] = fresh
        rates[f"cached_{medium}_tokens"] = (fresh * ASSUMED_CACHED_SHARE if cached is None else float(cached)) - fresh
        rates[f"output_{medium}_tokens"] = float(getattr(price, f"output_{medium}_tokens"))
    return rates
