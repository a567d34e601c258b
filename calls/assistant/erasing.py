"""Files go with their rows, so deleting a contact, a call or a conversation leaves none of its words or audio."""

from typing import Any

from django.db.models import QuerySet
from django.db.models.signals import post_delete
from django.dispatch import receiver

from calls.assistant.chat.history import forget_private_of
from calls.assistant.conversations import journal_of
from calls.assistant.models import Conversation, Upload
from calls.models import UnwantedFile
from calls.record.unwanted_files import erase_after_commit
from rerank.models import RecentQuery
from voicelab.directory.models import Contact
from voicelab.storage.dependants import goes_with


@receiver(post_delete, sender=Upload)
def delete_upload_file(instance: Upload, **_: Any) -> None:
    if name := instance.file.name:
        erase_after_commit(name, UnwantedFile.Kind.UPLOAD)


@goes_with(Conversation)
def queries_of(conversations: QuerySet[Conversation]) -> QuerySet[RecentQuery]:
    return RecentQuery.objects.filter(
        workspace__in=conversations.values("workspace"), conversation_id__in=conversations.values("pk")
    )


@receiver(post_delete, sender=Conversation)
def delete_journal(instance: Conversation, **_: Any) -> None:
    if instance.kind != Conversation.Kind.CALL:
        erase_after_commit(journal_of(instance.workspace_id, instance.pk))


@receiver(post_delete, sender=Contact)
def forget_private_conversations(instance: Contact, **_: Any) -> None:
    forget_private_of(instance.pk)
