"""Files go with their rows, so deleting a contact, a call or a conversation leaves none of its words or audio."""

from functools import partial
from typing import Any

from django.core.files.storage import default_storage
from django.db.models.signals import post_delete
from django.dispatch import receiver

from calls.turns.chat.history import forget_private_of
from calls.turns.conversations import journal_of
from calls.turns.models import Conversation, Upload
from rerank.queries import forget_queries
from voicelab.commits import after_commit
from voicelab.profiles.models import Contact


@receiver(post_delete, sender=Upload)
def delete_upload_file(instance: Upload, **_: Any) -> None:
    after_commit(partial(_delete_unless_shared, instance.file.name or ""))


def _delete_unless_shared(name: str) -> None:
    if not Upload.objects.filter(file=name).exists():
        default_storage.delete(name)


@receiver(post_delete, sender=Conversation)
def delete_queries_and_journal(instance: Conversation, **_: Any) -> None:
    forget_queries(instance.workspace_id, instance.pk)
    if instance.kind != Conversation.Kind.CALL:
        name = journal_of(instance.workspace_id, instance.pk)
        after_commit(partial(default_storage.delete, name))


@receiver(post_delete, sender=Contact)
def forget_private_conversations(instance: Contact, **_: Any) -> None:
    forget_private_of(instance.pk)
