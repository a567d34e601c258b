"""What goes with a line or a contact when it is deleted. Profiles name them by number, so no foreign key cascades."""

from functools import partial
from typing import Any

from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db.models import QuerySet
from django.db.models.signals import post_delete
from django.dispatch import receiver

from voicelab.directory.models import Contact, Line
from voicelab.profiles.layers import Layer
from voicelab.profiles.models import Change, Draft, Profile
from voicelab.storage.dependants import goes_with


def _layers_of(model: type[Change | Draft | Profile], scope: Layer, rows: QuerySet[Any]) -> QuerySet[Any]:
    return model.objects.filter(workspace__in=rows.values("workspace"), scope=scope, target__in=rows.values("number"))


for _model in (Change, Draft, Profile):
    goes_with(Contact)(partial(_layers_of, _model, Layer.CONTACT))
# A line's changes stay, so that its deletion can be undone.
for _model in (Draft, Profile):
    goes_with(Line)(partial(_layers_of, _model, Layer.LINE))


@receiver(post_delete, sender=Contact)
def _forget_contact(instance: Contact, **kwargs: Any) -> None:
    """However a contact is deleted, their name and number leave the admin's history."""
    history = LogEntry.objects.filter(content_type=ContentType.objects.get_for_model(Contact), object_id=instance.pk)
    history.update(object_repr="A deleted contact")
