"""What tuning has copied of a contact goes when they do. Their scenarios go by a foreign key; these have none."""

from django.db.models import QuerySet
from django.db.models.signals import post_delete

from calls.models import Call
from calls.record.retention import erase_noise
from reviews.tuning.models import Run, SuiteCaller, Watch
from reviews.tuning.watching import alert_key, trade_off_key
from voicelab.directory.models import Contact
from voicelab.storage.dependants import goes_with
from voicelab.workspaces.models import NeedsYouItem

post_delete.connect(erase_noise, sender=SuiteCaller)


@goes_with(Contact)
def calls_in_their_voice(contacts: QuerySet[Contact]) -> QuerySet[Call]:
    scripted = Call.objects.filter(workspace__in=contacts.values("workspace"), source=Call.Source.SCRIPTED)
    return scripted.filter(snapshot__scenario__contact_id__in=list(contacts.values_list("pk", flat=True)))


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
