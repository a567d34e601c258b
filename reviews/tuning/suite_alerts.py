"""Keeps Needs you true to the stored suites as they, their scenarios and their runs are changed."""

from django.db.models.signals import post_delete, post_save, pre_delete
from django.dispatch import receiver
from django.urls import reverse

from calls.models import Scenario
from reviews.tuning.models import Run, Suite
from reviews.tuning.runs.suite import failure_key
from voicelab.profiles.models import NeedsYouItem, Workspace
from voicelab.profiles.needs_you import raise_item


def _weakened_key(suite_id: int) -> str:
    return f"suite-weakened:{suite_id}"


@receiver(pre_delete, sender=Scenario)
def report_weakened_suites(instance: Scenario, origin: object, **_: object) -> None:
    """The scenario is not named, because it may be going with the contact whom it is named after."""
    if getattr(origin, "model", type(origin)) is Workspace:
        return
    for suite in Suite.objects.filter(scenarios=instance).select_related("workspace"):
        withdraw_weakened(suite)
        raise_item(
            suite.workspace,
            _weakened_key(suite.pk),
            f"Suite {suite} lost a scenario",
            "A scenario that it called was deleted, so it now tests less. Add another, or save the suite as it is.",
            link=reverse("admin:tuning_suite_change", args=[suite.pk]),
        )


@receiver(post_save, sender=Suite)
@receiver(post_delete, sender=Suite)
def withdraw_weakened(instance: Suite, **_: object) -> None:
    """A dismissal goes with the item, so the next loss is shown."""
    NeedsYouItem.objects.filter(workspace=instance.workspace_id, key=_weakened_key(instance.pk)).delete()


@receiver(post_delete, sender=Suite)
def withdraw_failure(instance: Suite, **_: object) -> None:
    NeedsYouItem.objects.filter(workspace=instance.workspace_id, key=failure_key(instance.pk)).delete()


@receiver(post_delete, sender=Run)
def withdraw_items_about(instance: Run, **_: object) -> None:
    """Such an item quotes the run's result, and leads to its page."""
    NeedsYouItem.objects.filter(workspace=instance.workspace_id, link=instance.get_absolute_url()).delete()
