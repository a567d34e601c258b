import secrets
import uuid
from pathlib import PurePath
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from calls.models.agents import MAX_VERSION_CHARS, Agent
from calls.record.events import USAGE_KINDS
from calls.record.snapshot import Snapshot
from voicelab.directory.models import Contact, Line
from voicelab.profiles.models import Draft
from voicelab.runtime.leases import LeasedRow
from voicelab.workspaces.models import WorkspaceRow


class SnapshotChanged(Exception):
    def __init__(self) -> None:
        super().__init__("A call's snapshot is written before dialling and never changed.")


class CallQuerySet(models.QuerySet["Call"]):
    def update(self, **fields: Any) -> int:
        if "snapshot" in fields:
            raise SnapshotChanged
        return super().update(**fields)

    def restate_imports(self, snapshot: Snapshot) -> None:
        """Nothing was dialled from an import's snapshot: it is what the export says, and that may come later."""
        models.QuerySet.update(self.filter(source=Call.Source.IMPORT), snapshot=snapshot.model_dump(mode="json"))


def recording_path(call: "Call", filename: str) -> str:
    """A folder for each call and a name for each attempt to finish it, so that a loser deletes only its own."""
    return f"recordings/{call.workspace_id}/{call.id}/{secrets.token_hex(4)}{PurePath(filename).suffix}"


class Call(WorkspaceRow, LeasedRow):
    """One call and its record."""

    class Source(models.TextChoices):
        SCRIPTED = "scripted", "Scripted caller"
        BROWSER = "browser", "Browser"
        PHONE = "phone", "Phone"
        IMPORT = "import", "Imported"
        EXTERNAL = "external", "Agent hosted elsewhere"

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        INTERRUPTED = "interrupted"

    OPEN = (Status.QUEUED, Status.RUNNING)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    source = models.CharField(max_length=10, choices=Source)
    is_test = models.BooleanField("test call", default=False)
    status = models.CharField(max_length=12, choices=Status, default=Status.QUEUED)
    label = models.CharField(max_length=255, blank=True)
    engine = models.CharField(max_length=20, blank=True)
    # None for one of the Lab's own engines, for an address that was not saved, and where it is unknown.
    agent = models.ForeignKey(Agent, null=True, blank=True, on_delete=models.SET_NULL, related_name="calls")
    agent_version = models.CharField(max_length=MAX_VERSION_CHARS, blank=True, default="", db_default="")
    purpose = models.CharField(max_length=20, blank=True)
    line = models.ForeignKey(Line, null=True, blank=True, on_delete=models.SET_NULL, related_name="calls")
    # Deleting a contact deletes their audio and words.
    contact = models.ForeignKey(Contact, null=True, blank=True, on_delete=models.CASCADE, related_name="calls")
    draft = models.ForeignKey(Draft, null=True, blank=True, on_delete=models.SET_NULL, related_name="calls")
    placed_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    snapshot = models.JSONField(editable=False)
    recording = models.FileField(upload_to=recording_path, max_length=255, blank=True)
    duration_s = models.FloatField(null=True, blank=True)
    # The sums of its usage events; null if it reported none.
    input_text_tokens = models.PositiveBigIntegerField(null=True, blank=True)
    output_text_tokens = models.PositiveBigIntegerField(null=True, blank=True)
    input_audio_tokens = models.PositiveBigIntegerField(null=True, blank=True)
    output_audio_tokens = models.PositiveBigIntegerField(null=True, blank=True)
    cached_text_tokens = models.PositiveBigIntegerField(null=True, blank=True)
    cached_audio_tokens = models.PositiveBigIntegerField(null=True, blank=True)
    transcribed_s = models.PositiveBigIntegerField(null=True, blank=True)
    spoken_chars = models.PositiveBigIntegerField(null=True, blank=True)
    # The cascade, on a model server that is taken to charge.
    on_paid_servers = models.BooleanField(default=False, editable=False)
    # In dollars, as estimated before dialling; null for a call that costs nothing.
    likely_cost = models.FloatField(null=True, blank=True)
    failure = models.TextField(blank=True)
    # Set where the same call may arrive twice: a file's hash, or the other party's id for it.
    import_key = models.CharField(max_length=128, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    # When it took place: for an import, by its export if that says. Until it is dialled, when it was placed.
    started_at = models.DateTimeField("started", default=timezone.now)
    ended_at = models.DateTimeField(null=True, blank=True)
    # Whether it may share its process with other such calls.
    side_by_side = models.BooleanField(default=False, db_default=False, editable=False)
    hang_up_requested = models.BooleanField(default=False, editable=False)

    objects = CallQuerySet.as_manager()

    class Meta:
        ordering = ["-started_at"]
        # On PostgreSQL a migration also indexes the label's words, for the admin's search.
        indexes = [
            # All that lists filter, sort and sum by. To read these from the rows is to read every snapshot too.
            models.Index(
                fields=[
                    *("workspace", "-started_at", "-id", "label", "agent", "status", "source", "is_test", "engine"),
                    *("on_paid_servers", "duration_s", *USAGE_KINDS),
                ],
                name="calls_listed",
            ),
            models.Index(fields=["-started_at", "-id"]),
            # The planner cannot tell that a key given as a parameter meets the condition of the constraint's index.
            models.Index(fields=["workspace", "import_key"]),
            models.Index(fields=["workspace", "status", "source", "is_test", "id"]),
            models.Index(fields=["agent", "agent_version", "started_at"]),
            models.Index(fields=["status", "lease_until"]),
            # Deleting a contact looks for the test calls that played their voice.
            models.Index(
                models.F("snapshot__scenario__contact_id"), condition=models.Q(source="scripted"), name="calls_by_voice"
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "import_key"], condition=~models.Q(import_key=""), name="one_call_per_import_key"
            )
        ]

    def __str__(self) -> str:
        return self.label or f"Call {str(self.id)[:8]}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            stored = Call.objects.filter(pk=self.pk).values_list("snapshot", flat=True).first()
            if stored is not None and stored != self.snapshot:
                raise SnapshotChanged
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("calls:live" if self.is_open else "reviews:call", args=[self.pk])

    @property
    def is_open(self) -> bool:
        return self.status in self.OPEN

    def read_snapshot(self) -> Snapshot:
        return Snapshot.model_validate(self.snapshot)


class CallEvent(WorkspaceRow):
    """One of `calls.record.events`, numbered so that writing it again changes nothing."""

    call = models.ForeignKey(Call, on_delete=models.CASCADE, related_name="events", db_index=False)
    seq = models.PositiveIntegerField()
    body = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["call", "seq"], name="one_event_per_number")]

    def __str__(self) -> str:
        return f"Event {self.seq}"


class RecordingPart(WorkspaceRow):
    """Some audio of a running call, kept where any worker can find it should the one holding the call die."""

    call = models.ForeignKey(Call, on_delete=models.CASCADE, related_name="parts", db_index=False)
    seq = models.PositiveIntegerField()
    # 16-bit samples at 16 kHz, the caller's and the agent's in turn.
    pcm = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["call", "seq"], name="one_part_per_number")]

    def __str__(self) -> str:
        return f"Part {self.seq}"


class UnwantedFile(models.Model):
    """What a deleted row has left in storage. It belongs to no workspace, since deleting one makes these too."""

    class Kind(models.TextChoices):
        FILE = "file"
        FOLDER = "folder"
        # Conversations share a photo, so it goes only with the last of them.
        UPLOAD = "upload"

    name = models.TextField()
    kind = models.CharField(max_length=6, choices=Kind)

    def __str__(self) -> str:
        return self.name
