from typing import Any
from uuid import uuid4

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.utils import timezone
from django.utils.functional import cached_property
from django.utils.text import Truncator

from calls.assistant.stages import Lane, Outcome
from voicelab.directory.models import Contact
from voicelab.storage.secrets import EncryptedTextField
from voicelab.workspaces.models import WorkspaceRow

MAX_TEXT_CHARS = 4000
SHA256 = r"^[0-9a-f]{64}$"
LATEST_TURNS = 100
TITLE_CHARS = 60
# URLValidator would refuse a bare host name, such as a container's.
WEB_ADDRESS = RegexValidator(
    r"^https?://[^\s/@]+(/\S*)?\Z", "Write an address such as http://10.0.0.5:9000/check, with no password in it."
)


class Conversation(WorkspaceRow):
    class Kind(models.TextChoices):
        CHAT = "chat"
        CALL = "call"
        OUTSIDE = "outside", "Your own agent"

    # Chosen by the client; a call's id is its conversation's.
    id = models.UUIDField(primary_key=True, editable=False)
    kind = models.CharField(max_length=10, choices=Kind)
    contact = models.ForeignKey(Contact, models.CASCADE, null=True, blank=True, related_name="conversations")
    summary = models.TextField(blank=True, help_text="Stands in for the turns that compaction has folded away.")
    summarised_through = models.BigIntegerField(default=0, editable=False)
    created_at = models.DateTimeField("started", default=timezone.now)
    active_at = models.DateTimeField("last turn", default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["workspace", "-active_at", "-id"]), models.Index(fields=["-active_at", "-id"])]

    def __str__(self) -> str:
        return Truncator(self.first_words).chars(TITLE_CHARS) or f"{self.get_kind_display()} {str(self.id)[:8]}"

    @cached_property
    def first_words(self) -> str:
        """A list annotates its rows with this, to spare a query for each."""
        return TurnRecord.words_in(self.pk).first() or ""

    @property
    def latest_turns(self) -> list["TurnRecord"]:
        """Oldest first."""
        return list(self.turns.order_by("-pk")[:LATEST_TURNS])[::-1]


class TurnRecord(WorkspaceRow):
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="turns")
    request_id = models.UUIDField()
    lane = models.CharField(
        "mode", max_length=10, choices=[(Lane.WRITTEN.value, "Written"), (Lane.VOICE.value, "Spoken")]
    )
    outcome = models.CharField(max_length=10, choices=[(outcome.value, outcome.capitalize()) for outcome in Outcome])
    from_stranger = models.BooleanField(
        default=False, help_text="The speaker check did not accept the speaker, so later turns never see this one."
    )
    text = models.TextField(blank=True)
    reply = models.TextField(blank=True)
    tool_messages = models.JSONField(default=list, blank=True)
    photos = models.JSONField(default=list, blank=True)
    # As they read when they were retrieved. Null for a turn from before they were kept.
    facts = models.JSONField(null=True, blank=True)
    failure = models.TextField(blank=True)
    # The figures of the [turn-prep] and [turn-provider] log lines.
    prep = models.JSONField()
    provider = models.JSONField()
    created_at = models.DateTimeField("finished", default=timezone.now)

    class Meta:
        verbose_name = "turn"
        indexes = [
            models.Index(fields=["workspace", "-id"]),
            models.Index(fields=["conversation", "request_id"]),
            models.Index(fields=["workspace", "created_at", "id"]),
            models.Index(fields=["workspace", "outcome", "lane", "from_stranger"]),
        ]

    def __str__(self) -> str:
        return f"Turn {str(self.request_id)[:8]}"

    @classmethod
    def words_in(cls, conversation: Any) -> "models.QuerySet[TurnRecord, str]":
        """What was said to the assistant, oldest first."""
        turns = cls.objects.filter(conversation=conversation, from_stranger=False).exclude(text="")
        return turns.order_by("pk").values_list("text", flat=True)


class Upload(WorkspaceRow):
    """A recording or a photo. Rows for the same photo share one file."""

    class Kind(models.TextChoices):
        TAKE = "take"
        ARCHIVE = "archive"
        PHOTO = "photo"

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="uploads")
    kind = models.CharField(max_length=10, choices=Kind)
    file = models.FileField(max_length=200, db_index=True)
    sha256 = models.CharField(max_length=64, blank=True, db_index=True)
    media_type = models.CharField(max_length=40)
    size_bytes = models.PositiveIntegerField()
    archive_of = models.OneToOneField("self", models.CASCADE, null=True, blank=True, related_name="archive")
    # The speaker check's answer about a take, for a turn that another web process serves.
    heard = models.JSONField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {str(self.id)[:8]}"


class VoiceTurn(WorkspaceRow):
    """One line of a conversation's JSONL, which `rebuild_voice_turns` can make it from again."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="voice_turns")
    request_id = models.UUIDField()
    timeline = models.JSONField()
    created_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["conversation", "request_id"], name="one_timeline_per_turn")]

    def __str__(self) -> str:
        return f"Voice turn {str(self.request_id)[:8]}"


class SpeakerCheck(WorkspaceRow):
    url = models.CharField(
        "address", max_length=500, validators=[WEB_ADDRESS], help_text="Each uploaded recording is posted here."
    )
    api_key = EncryptedTextField("API key", blank=True)
    timeout_s = models.FloatField(
        "timeout in seconds",
        default=5,
        validators=[MinValueValidator(0.1), MaxValueValidator(60)],
        help_text="A check that takes longer has failed, and the speaker is treated as a stranger.",
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workspace"],
                name="one_speaker_check_per_workspace",
                violation_error_message="This workspace already has a speaker check. Change that one.",
            )
        ]

    def __str__(self) -> str:
        return "Speaker check"


class StageBoard(WorkspaceRow):
    """A conversation's `stages.Board`. The row outlives its entries, so the revision in `seq` never goes back."""

    conversation = models.OneToOneField(Conversation, models.CASCADE, primary_key=True, related_name="board")
    seq = models.BigIntegerField(default=0)
    state = models.TextField(default="{}")
    changed_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Board of {self.pk}"


class FinishedEntry(WorkspaceRow):
    """The last entry of one of a workspace's most recently finished turns."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")
    request_id = models.UUIDField()
    entry = models.TextField()

    class Meta:
        verbose_name_plural = "finished entries"

    def __str__(self) -> str:
        return f"Entry of {self.request_id}"
