"""What tuning has copied of a contact goes when they do. Their scenarios go by a foreign key; these have none."""

from django.db.models.signals import post_delete
from django.dispatch import receiver

from calls.models import Call
from reviews.tuning.models import Run, Watch
from reviews.tuning.watching import alert_key
from voicelab.profiles.models import Contact, NeedsYouItem


@receiver(post_delete, sender=Contact)
def erase_calls_in_their_voice(instance: Contact, **_: object) -> None:
    scripted = Call.objects.filter(workspace=instance.workspace_id, source=Call.Source.SCRIPTED)
    scripted.filter(snapshot__scenario__contact_id=instance.pk).delete()


@receiver(post_delete, sender=Contact)
def erase_runs_about_them(instance: Contact, **_: object) -> None:
    """A run's plan holds the number that it calls as, and the words of each scenario; its result quotes the calls."""
    runs = Run.objects.filter(workspace=instance.workspace_id)
    theirs = [
        run
        for run in runs.only("plan").iterator()
        if run.plan.get("audience", {}).get("contact") == instance.number
        or any(script.get("contact_id") == instance.pk for script in run.plan.get("scripts", ()))
    ]
    runs.filter(pk__in=[run.pk for run in theirs]).delete()


@receiver(post_delete, sender=Watch)
def withdraw_regression(instance: Watch, **_: object) -> None:
    """The item names the profile, which may be a contact's, and offers to undo a change that is gone."""
    NeedsYouItem.objects.filter(workspace=instance.workspace_id, key=alert_key(instance.pk)).delete()
