"""The rows that are looked at: of each kind, the one with the most behind it."""

import io
from datetime import timedelta

import numpy as np
import soundfile
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import models
from django.db.models import Count

from calls.assistant.models import Conversation, Upload
from calls.models import Call
from calls.record.records import open_call
from calls.record.snapshotting import take_snapshot
from rerank.models import Comparison, Document
from reviews.models import Review
from reviews.tuning.models import Run
from tests.support.scale.filling import OPERATOR_NAME
from tests.support.scale.specimens import RECORDING
from voicelab.directory.models import Contact, Line
from voicelab.profiles.models import Draft
from voicelab.workspaces.models import Workspace, WorkspaceRow

RATE_HZ = 8000


class Subjects:
    def __init__(self) -> None:
        self.workspace = Workspace.objects.earliest("pk")
        self.operator = User.objects.get(username=OPERATOR_NAME)
        self.staff = User.objects.get(is_superuser=True)
        reviews = self.rows(Review).filter(is_latest=True, call__source=Call.Source.SCRIPTED)
        review = reviews.order_by("-duration_s", "-called_at")[0]
        self.call, self.chat = review.call, self._busiest(Conversation, "voice_turns", kind=Conversation.Kind.CHAT)
        self.live_call = open_call(
            self.workspace, take_snapshot(self.workspace), source=Call.Source.BROWSER, lease=timedelta(hours=1)
        )
        self._store_recording()
        self.take, self.photo = map(self._upload, (Upload.Kind.TAKE, Upload.Kind.PHOTO))
        self.suite_run = self.rows(Run).filter(kind=Run.Kind.SUITE).earliest("pk")
        Comparison.objects.get_or_create(workspace=self.workspace, status=Comparison.Status.FAILED)
        self._chosen = {
            Workspace: self.workspace,
            User: self.operator,
            Call: self.call,
            Review: review,
            Conversation: self.chat,
            Run: self._busiest(Run, "steps", kind=Run.Kind.EXPERIMENT),
            Document: self._busiest(Document, "facts"),
            **{model: self._busiest(model, "calls") for model in (Contact, Line, Draft)},
        }

    def rows(self, model: type[models.Model]) -> models.QuerySet:
        rows = model._default_manager.all()
        return rows.filter(workspace=self.workspace) if issubclass(model, WorkspaceRow) else rows

    def of(self, model: type[models.Model]) -> models.Model | None:
        return self._chosen.get(model) or self.rows(model).order_by("pk").first()

    def clear_away(self) -> None:
        """Remove the calls that were placed or opened, which no worker will ever take."""
        Call.objects.filter(recording="").delete()

    def _busiest(self, model: type[models.Model], relation: str, **kind: object) -> models.Model:
        return self.rows(model).filter(**kind).alias(held=Count(relation)).order_by("-held", "pk")[0]

    def _store_recording(self) -> None:
        """Every call names this one file, so it goes whenever one of them is deleted."""
        default_storage.delete(RECORDING)
        noise = np.random.default_rng(0).uniform(-0.1, 0.1, (round(self.call.duration_s * RATE_HZ), 2))
        soundfile.write(file := io.BytesIO(), noise, RATE_HZ, "PCM_16", format="WAV")
        default_storage.save(RECORDING, ContentFile(file.getvalue()))

    def _upload(self, kind: Upload.Kind) -> Upload:
        fields = {"file": RECORDING, "sha256": kind.value, "media_type": "audio/wav", "size_bytes": 1}
        return self.rows(Upload).get_or_create(
            workspace=self.workspace, kind=kind, defaults={"conversation": self.chat, **fields}
        )[0]
