"""Retention. A deleted call or step takes its audio and words with it, however it came to be deleted."""

from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from calls.assistant.models import Conversation
from calls.models import BorrowedRecording, Call, CallerRow, Scenario, ScenarioStep, UnwantedFile
from calls.record.recordings import folder_of
from calls.record.unwanted_files import erase_after_commit
from rerank.models import Memory
from voicelab.directory.models import Contact
from voicelab.storage.dependants import goes_with
from voicelab.storage.embedded_database import note_deletion
from voicelab.storage.home import Home
from voicelab.workspaces.models import Workspace

# Small enough that a running call's journal never waits long for the database.
DELETED_AT_ONCE = 50
# Longer than any run.
BORROWED_FOR = timedelta(days=7)


def erase_expired() -> None:
    BorrowedRecording.objects.filter(used_at__lt=timezone.now() - BORROWED_FOR).delete()
    for workspace_id, keep_days in Workspace.objects.exclude(keep_days=None).values_list("pk", "keep_days"):
        before = timezone.now() - timedelta(days=keep_days or 0)
        calls = Call.objects.filter(workspace=workspace_id, ended_at__lt=before)
        for expired in (calls, Conversation.objects.filter(workspace=workspace_id, active_at__lt=before)):
            while batch := list(expired.values_list("pk", flat=True)[:DELETED_AT_ONCE]):
                expired.filter(pk__in=batch).delete()


@receiver(post_delete, sender=Call)
@receiver(post_delete, sender=ScenarioStep)
@receiver(post_delete, sender=BorrowedRecording)
def erase_recording(instance: Call | ScenarioStep | BorrowedRecording, **_: object) -> None:
    if name := instance.recording.name:
        erase_after_commit(name)


@receiver(post_delete, sender=Scenario)
def erase_noise(instance: CallerRow, **_: object) -> None:
    if name := instance.noise.name:
        erase_after_commit(name)


@receiver(post_delete, sender=Call)
def erase_remains(instance: Call, **_: object) -> None:
    erase_after_commit(folder_of(instance), UnwantedFile.Kind.FOLDER)


@goes_with(Call)
def conversations_of(calls: QuerySet[Call]) -> QuerySet[Conversation]:
    return Conversation.objects.filter(pk__in=calls.values("pk"))


@receiver(post_delete, sender=Call)
@receiver(post_delete, sender=Conversation)
@receiver(post_delete, sender=Memory)
def erase_traces(**_: object) -> None:
    note_deletion()


@receiver(post_delete, sender=Contact)
def erase_every_trace(**_: object) -> None:
    # Before the commit, so that no crash can spare it.
    Home(settings.VOICELAB_HOME).copy_before_upgrade.unlink(missing_ok=True)
    note_deletion(scrub_at_once=True)
