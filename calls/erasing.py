"""A deleted call or step takes its audio and words with it, however it came to be deleted."""

from functools import partial

from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from calls.models import Call, ScenarioStep
from calls.turns.models import Conversation


@receiver(post_delete, sender=Call)
@receiver(post_delete, sender=ScenarioStep)
def erase_recording(instance: Call | ScenarioStep, **_: object) -> None:
    if instance.recording:
        transaction.on_commit(partial(instance.recording.storage.delete, instance.recording.name), robust=True)


@receiver(post_delete, sender=Call)
def erase_conversation(instance: Call, **_: object) -> None:
    Conversation.objects.filter(pk=instance.pk).delete()
