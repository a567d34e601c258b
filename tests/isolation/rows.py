"""One row of every model in a workspace, built from the models' own fields.

All of a tenant's rows share one integer id, one UUID and one marker word. So any route's parameter can be filled
without knowing which model it names, and any response can be searched for what should not be in it.
"""

import json
from dataclasses import dataclass
from uuid import UUID

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.db import models, transaction
from django.utils import timezone

from reviews.replay.grid import what_if
from reviews.replay.material import Material
from voicelab.workspaces.models import Workspace
from voicelab.workspaces.targets import Targets


@dataclass(frozen=True)
class Tenant:
    id: int
    word: str

    @property
    def uuid(self):
        return UUID(int=self.id, version=4)

    @property
    def number(self):
        return f"+1415555{self.id}"


OURS = Tenant(7001, "ourword")
THEIRS = Tenant(9001, "theirsecret")
NOBODY = Tenant(8001, "nobody")


def particular_values(tenant):
    """By "app.Model.field": the values that a page cannot render unless they are well formed."""
    return {
        "profiles.Workspace.region": "US",
        "profiles.Workspace.target_values": {},
        "profiles.Membership.role": "administrator",
        "profiles.Profile.settings": {"persona": tenant.word},
        "profiles.Profile.target": "",
        "profiles.Draft.settings": {"goal": tenant.word},
        "profiles.Draft.target": "",
        "profiles.Change.target": "",
        "turns.TurnRecord.prep": {"marks": {}, "reranker": tenant.word, "fallback_reason": None},
        "turns.StageBoard.state": json.dumps({"seq": tenant.id}),
        "turns.StageBoard.seq": tenant.id,
        "profiles.Change.after": {"persona": tenant.word},
        "calls.Agent.sealed_secrets": "",
        "calls.CallEvent.body": {"type": "notice", "at_s": 0, "text": tenant.word},
        "reviews.Hearing.heard": {"duration_s": 1},
        "tuning.Run.kind": "suite",
        "tuning.Run.plan": {"scripts": []},
        "tuning.Prediction.what_if": what_if(Material(), 500, 600, Targets(), with_grid=False).model_dump(mode="json"),
    }


def lab_models():
    return [model for model in apps.get_models() if model._meta.app_config.name in settings.LAB_APPS]


def _plain_value(field, tenant):
    if isinstance(field, models.UUIDField):
        return tenant.uuid
    if field.primary_key:
        return tenant.id if isinstance(field, models.IntegerField) else tenant.word
    if field.choices:
        return field.get_default() if field.has_default() else field.flatchoices[0][0]
    if isinstance(field, models.FileField):
        return ContentFile(tenant.word.encode(), name=f"{tenant.word}.wav")
    if field.has_default():
        return field.get_default()
    if isinstance(field, models.CharField | models.TextField):
        # Addresses get the word too. It is no URL, so nothing that a route tries with it can leave the process.
        return tenant.number if field.name.endswith("number") else tenant.word[: field.max_length]
    if field.null:
        return None
    by_type = {
        models.JSONField: {},
        models.BooleanField: False,
        models.IntegerField: 1,
        models.FloatField: 1.0,
        models.DecimalField: 1,
        models.BinaryField: b"",
        models.DateTimeField: timezone.now(),
        models.DateField: timezone.localdate(),
    }
    return next(value for kind, value in by_type.items() if isinstance(field, kind))


@transaction.atomic
def populate(tenant):
    """Return the tenant's administrator. Foreign keys are checked at commit, so the rows can go in any order."""
    user = User.objects.create_user(tenant.word, id=tenant.id, is_staff=True)
    particular = particular_values(tenant)
    for model in lab_models():
        values = {}
        for field in model._meta.concrete_fields:
            if (name := f"{model._meta.label}.{field.name}") in particular:
                values[field.attname] = particular[name]
            elif not field.is_relation:
                values[field.attname] = _plain_value(field, tenant)
            elif field.related_model is not model:
                values[field.attname] = _plain_value(_final_target(field), tenant)
        model._base_manager.bulk_create([model(**values)])
    return user


def _final_target(field):
    return _final_target(field.target_field) if field.is_relation else field


def rows_touching(tenant):
    """Every row that is the tenant's or points at one of theirs."""
    found = {}
    for model in [User, *lab_models()]:
        touching = models.Q(pk=tenant.id) if model in (User, Workspace) else models.Q()
        for field in model._meta.concrete_fields:
            if field.is_relation:
                touching |= models.Q(**{field.attname: _plain_value(_final_target(field), tenant)})
        if touching:
            found[model._meta.label] = list(model._base_manager.filter(touching).order_by("pk").values())
    return found
