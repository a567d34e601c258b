"""After an apply, compares the live calls that it touched with those before it."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from calls.models import Call
from reviews.models import Review
from reviews.tuning.comparing import MEASURES, ArmComparison, Conclusion, Observation, compare
from reviews.tuning.models import Watch
from voicelab.profiles.editing import differences
from voicelab.profiles.layers import Layer, layer_name
from voicelab.profiles.models import Change
from voicelab.workspaces.needs_you import raise_item, withdraw_item

WATCHED_FOR = timedelta(days=14)
# Looking after every call would find a regression by chance sooner or later, so there are only these looks.
LOOKS_AT_CALLS = (5, 10, 30, 100)
CALLS_OF: dict[str, str] = {
    Layer.PURPOSE: "purpose",
    Layer.LINE: "line__number",
    Layer.CONTACT: "call__contact__number",
}


def alert_key(change_id: int) -> str:
    return f"regression:{change_id}"


def trade_off_key(change_id: int) -> str:
    return f"trade_off:{change_id}"


def watch_applies() -> None:
    applies = Change.objects.filter(action=Change.Action.APPLY, created_at__gt=timezone.now() - WATCHED_FOR)
    undone = set(Change.objects.filter(undoes__in=applies).values_list("undoes", flat=True))
    for change in applies.select_related("workspace"):
        if change.pk in undone:
            withdraw_item(change.workspace, alert_key(change.pk))
            withdraw_item(change.workspace, trade_off_key(change.pk))
        else:
            _look(change)


def _observed(reviews: QuerySet[Review]) -> list[Observation]:
    columns = [measure.key for measure in MEASURES if measure.key != "pass_rate"]
    return [Observation("", row, row["verdict"]) for row in reviews.values("verdict", *columns)]


def _worst_comparison(change: Change, live: QuerySet[Review], after_ids: list[int]) -> tuple[str, ArmComparison]:
    """Each agent's calls are compared only with its own. Gives the name, if any, of the one that fared worst."""
    after = Review.objects.filter(pk__in=after_ids)
    agents = list(
        after.order_by("agent__name", "by_engine").values_list("agent", "by_engine", "agent__name").distinct()
    )
    compared = []
    for agent_id, by_engine, name in agents:
        # As `reviews_of_agent` has them. By name, a quiet agent's calls would be looked for among everybody's.
        agent = {"agent": agent_id, "by_engine__in": [by_engine]}
        before = live.filter(**agent, called_at__lte=change.created_at)[: LOOKS_AT_CALLS[-1]]
        sides, among = (_observed(before), _observed(after.filter(**agent))), len(LOOKS_AT_CALLS) * len(agents)
        compared.append((name or "", compare(*sides, among=among, targets=change.workspace.targets)))
    return max(
        compared, key=lambda each: (each[1].verdict is Conclusion.WORSE, each[1].verdict is Conclusion.TRADE_OFF)
    )


def _answerable_for(change: Change) -> tuple[QuerySet[Review], datetime]:
    """The live calls that show what the change did, and until when.

    A later change to the same profile, or to one that covers every call, ends the watch. A later change to some other
    purpose, line or contact only takes its own calls out, on both sides, so that like is still compared with like.
    """
    later = Change.objects.filter(workspace=change.workspace_id, is_live=True, pk__gt=change.pk)
    later = later.exclude(before=F("after"))
    ending = Q(scope=change.scope, target=change.target) | Q(scope__in=(Layer.WORKSPACE, Layer.DEFAULT))
    ended_at = later.filter(ending).order_by("pk").values_list("created_at", flat=True).first() or timezone.now()
    live = Review.objects.current().filter(workspace=change.workspace_id, is_test=False)
    live = live.exclude(call__source=Call.Source.IMPORT)
    if change.draft and change.draft.agent:
        live = live.filter(agent__name=change.draft.agent)
    for scope, column in CALLS_OF.items():
        if scope == change.scope:
            live = live.filter(**{column: change.target})
        else:
            live = live.exclude(**{f"{column}__in": later.filter(scope=scope).values("target")})
    return live, ended_at


@transaction.atomic
def _look(change: Change) -> None:
    watch, _ = Watch.objects.select_for_update().get_or_create(change=change, workspace_id=change.workspace_id)
    if watch.regression or watch.calls_compared >= LOOKS_AT_CALLS[-1]:
        return
    live, ended_at = _answerable_for(change)
    since = live.filter(called_at__gt=change.created_at, called_at__lt=ended_at)
    after = list(since.order_by("called_at").values_list("pk", flat=True)[: LOOKS_AT_CALLS[-1]])
    look = max((calls for calls in LOOKS_AT_CALLS if calls <= len(after)), default=0)
    if look <= watch.calls_compared:
        return
    agent_name, comparison = _worst_comparison(change, live, after[:look])
    watch.calls_compared = look
    if comparison.verdict is Conclusion.WORSE:
        watch.regression = comparison.model_dump(mode="json")
    if comparison.verdict is not Conclusion.TRADE_OFF:
        withdraw_item(change.workspace, trade_off_key(change.pk))
    if comparison.verdict in (Conclusion.WORSE, Conclusion.TRADE_OFF):
        _alert(change, agent_name, comparison)
    watch.save()


def _alert(change: Change, agent_name: str, comparison: ArmComparison) -> None:
    keys = [difference.key for difference in differences(change.before, change.after)]
    before, after = comparison.calls
    is_worse = comparison.verdict is Conclusion.WORSE
    whose = f"of {agent_name} " if agent_name else ""
    went = "got worse" if is_worse else "show a trade-off"
    raise_item(
        change.workspace,
        alert_key(change.pk) if is_worse else trade_off_key(change.pk),
        f"Live calls {whose}{went} after an apply to {layer_name(change.scope, change.target)}",
        f"Over {after} calls against the {before} before, they {comparison.moves}. It changed {', '.join(keys)}. "
        "Callers differ from day to day, so something else may be the cause.",
        setting=keys[0] if len(keys) == 1 else None,
        link=change.get_absolute_url(),
        facts={"scope": change.scope, "comparison": comparison.model_dump(mode="json")},
    )
