"""What tuning has copied of a contact or a call goes when they do, although no foreign key leads to it."""

import json
from typing import Any

from django.db.models import QuerySet
from django.db.models.signals import post_delete, pre_delete
from django.dispatch import receiver

from calls.models import Call
from calls.record.retention import erase_noise
from reviews.tuning.models import Run, SuiteCaller, Watch
from reviews.tuning.watching import alert_key, trade_off_key
from voicelab.directory.models import Contact
from voicelab.storage.dependants import goes_with
from voicelab.workspaces.models import NeedsYouItem

post_delete.connect(erase_noise, sender=SuiteCaller)

# The fields of a review that can hold what was said, and what each is left as.
WORDLESS: dict[str, Any] = {
    **dict.fromkeys(("transcript", "tool_calls", "notices", "quotes", "lost"), ()),
    **dict.fromkeys(("text", "heard", "evidence"), ""),
}
REASONS_GONE = "The reasons were deleted with the call."


@receiver(pre_delete, sender=Call)
def erase_words_from_result(instance: Call, **_: object) -> None:
    """Its run keeps the figures and the outcome."""
    if instance.source != Call.Source.SCRIPTED:
        return
    for run in Run.objects.filter(steps__call=instance, result__contains=str(instance.pk)).select_for_update(
        of=["self"]
    ):
        result = json.loads(run.result or "{}")
        for side in ("before", "baseline", "after"):
            if result.get(f"{side}_call_id") == str(instance.pk):
                result[side] = _wordless(result[side])
        for case in result.get("cases", ()):
            if case["call_id"] == str(instance.pk) and case["failures"]:
                case["failures"] = [REASONS_GONE]
                alerts = NeedsYouItem.objects.filter(workspace=run.workspace_id, link=run.get_absolute_url())
                alerts.update(detail="Some of its calls have been deleted. The run's page has what is left.")
        Run.objects.filter(pk=run.pk).update(result=json.dumps(result))


def _wordless(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: WORDLESS[name] if name in WORDLESS else _wordless(item) for name, item in value.items()}
    return list(map(_wordless, value)) if isinstance(value, list) else value


@goes_with(Contact)
def calls_in_their_voice(contacts: QuerySet[Contact]) -> QuerySet[Call]:
    scripted = Call.objects.filter(workspace__in=contacts.values("workspace"), source=Call.Source.SCRIPTED)
    theirs = scripted.filter(snapshot__scenario__contact_id__in=list(contacts.values_list("pk", flat=True)))
    # SQLite reads every scripted call's snapshot for this, and a delete page would ask once for each kind of row.
    return Call.objects.filter(pk__in=list(theirs.order_by().values_list("pk", flat=True)))


@goes_with(Contact)
def runs_about_them(contacts: QuerySet[Contact]) -> QuerySet[Run]:
    """A run's plan holds the number that it calls as, and the words of each scenario; its result quotes the calls."""
    ids_by_number = dict(contacts.values_list("number", "pk"))
    ids = set(ids_by_number.values())
    runs = Run.objects.filter(workspace__in=contacts.values("workspace"))
    theirs = [
        pk
        for pk, plan in runs.values_list("pk", "plan").iterator()
        if plan.get("audience", {}).get("contact") in ids_by_number
        or any(script.get("contact_id") in ids for script in plan.get("scripts", ()))
    ]
    return Run.objects.filter(pk__in=theirs)


@goes_with(Watch)
def regressions_raised(watches: QuerySet[Watch]) -> QuerySet[NeedsYouItem]:
    """The item names the profile, which may be a contact's, and offers to undo a change that is gone."""
    keys = [key(pk) for pk in watches.values_list("pk", flat=True) for key in (alert_key, trade_off_key)]
    return NeedsYouItem.objects.filter(workspace__in=watches.values("workspace"), key__in=keys)
