"""What goes with a line or a contact when it is deleted. Profiles name them by number, so no foreign key cascades."""

from typing import Any

from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from voicelab.profiles.editing import put_profile
from voicelab.profiles.models import Change, Contact, Draft, Line, Profile
from voicelab.profiles.scopes import Scope


@receiver(post_delete, sender=Contact)
def _forget_contact(instance: Contact, **kwargs: Any) -> None:
    """However a contact is deleted, their name and number leave the profiles and both kinds of history."""
    for model in (Change, Draft, Profile):
        model.objects.filter(workspace=instance.workspace_id, scope=Scope.CONTACT, target=instance.number).delete()
    history = LogEntry.objects.filter(content_type=ContentType.objects.get_for_model(Contact), object_id=instance.pk)
    history.update(object_repr="A deleted contact")


@transaction.atomic
def delete_line(line: Line, user: User | None) -> None:
    """Its profile is emptied by an audited change, so undoing that change brings the line and its settings back."""
    put_profile(line.workspace, Scope.LINE, line.number, {}, user)
    for model in (Draft, Profile):
        model.objects.filter(workspace=line.workspace_id, scope=Scope.LINE, target=line.number).delete()
    line.delete()
