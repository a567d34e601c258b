"""Keeps Needs you true to the stored suites as they, their scenarios and their runs are changed."""

from django.db.models import QuerySet
from django.db.models.signals import post_save, pre_delete
from django.dispatch import receiver
from django.urls import reverse

from calls.models import Scenario
from reviews.tuning.models import Run, Suite
from reviews.tuning.runs.suite import failure_key
from voicelab.storage.dependants import goes_with
from voicelab.workspaces.models import NeedsYouItem, Workspace
from voicelab.workspaces.needs_you import raise_item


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
def withdraw_weakened(instance: Suite, **_: object) -> None:
    """A dismissal goes with the item, so the next loss is shown."""
    NeedsYouItem.objects.filter(workspace=instance.workspace_id, key=_weakened_key(instance.pk)).delete()


@goes_with(Suite)
def items_about_suites(suites: QuerySet[Suite]) -> QuerySet[NeedsYouItem]:
    keys = [key(pk) for pk in suites.values_list("pk", flat=True) for key in (_weakened_key, failure_key)]
    return NeedsYouItem.objects.filter(workspace__in=suites.values("workspace"), key__in=keys)


@goes_with(Run)
def items_about_runs(runs: QuerySet[Run]) -> QuerySet[NeedsYouItem]:
    """Such an item quotes the run's result, and leads to its page."""
    pages = [run.get_absolute_url() for run in runs.only("pk")]
    return NeedsYouItem.objects.filter(workspace__in=runs.values("workspace"), link__in=pages)
