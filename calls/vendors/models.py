from decimal import Decimal
from typing import Any

from django.core.validators import MinValueValidator, URLValidator
from django.db import models

from voicelab.storage.secrets import EncryptedTextField
from voicelab.workspaces.models import WorkspaceRow


class Vendor(models.TextChoices):
    """The values are the engines' names."""

    OPENAI = "openai_realtime", "OpenAI Realtime"
    GEMINI = "gemini_live", "Gemini Live"


# What an account starts with where its fields are left empty.
USUAL_NAMES: dict[str, dict[str, str]] = {
    Vendor.OPENAI: {"model": "gpt-realtime-2.1", "voice": "marin", "transcription_model": "gpt-transcribe"},
    Vendor.GEMINI: {"model": "gemini-3.8-live", "voice": "Kore"},
}


class VendorAccount(WorkspaceRow):
    vendor = models.CharField(max_length=20, choices=Vendor)
    api_key = EncryptedTextField("API key")
    model = models.CharField(max_length=200, blank=True, help_text="Used where a profile names none.")
    voice = models.CharField(max_length=200, blank=True, help_text="Used where a profile names none.")
    transcription_model = models.CharField(max_length=200, blank=True, help_text="OpenAI only.")
    address = models.CharField(
        max_length=300,
        blank=True,
        validators=[URLValidator(["http", "https"])],
        help_text="A gateway's base URL. Empty for the vendor's own.",
    )

    class Meta:
        verbose_name = "engine vendor"
        constraints = [models.UniqueConstraint(fields=["workspace", "vendor"], name="one_account_per_vendor")]

    def __str__(self) -> str:
        return self.get_vendor_display()

    def save(self, *args: Any, **kwargs: Any) -> None:
        for field, usual in USUAL_NAMES[self.vendor].items():
            setattr(self, field, getattr(self, field) or usual)
        super().save(*args, **kwargs)


def _dollars(label: str, default: Decimal = Decimal(0)) -> "models.DecimalField[Decimal, Decimal]":
    return models.DecimalField(
        label, max_digits=12, decimal_places=4, default=default, validators=[MinValueValidator(0)]
    )


def _optional_dollars(label: str, if_empty: str) -> "models.DecimalField[Decimal | None, Decimal | None]":
    return models.DecimalField(
        label,
        max_digits=12,
        decimal_places=4,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text=if_empty,
    )


class Price(WorkspaceRow):
    """In US dollars, as the workspace's own contract has them. The Lab ships none."""

    class Service(models.TextChoices):
        CASCADE = "cascade", "Cascade engine"
        OPENAI = Vendor.OPENAI.value, Vendor.OPENAI.label
        GEMINI = Vendor.GEMINI.value, Vendor.GEMINI.label
        TWILIO = "twilio", "Twilio"
        VAPI = "vapi", "Vapi"
        RETELL = "retell", "Retell"
        ELEVENLABS = "elevenlabs", "ElevenLabs"

    service = models.CharField(max_length=20, choices=Service)
    per_minute = _dollars("$ a minute")
    input_text_tokens = _dollars("$ a million text tokens in")
    output_text_tokens = _dollars("$ a million text tokens out")
    input_audio_tokens = _dollars("$ a million audio tokens in")
    output_audio_tokens = _dollars("$ a million audio tokens out")
    cached_text_tokens = _optional_dollars(
        "$ a million cached text tokens", "Empty assumes a tenth of the fresh price."
    )
    cached_audio_tokens = _optional_dollars(
        "$ a million cached audio tokens", "Empty assumes a tenth of the fresh price."
    )
    transcribed_minutes = _optional_dollars("$ a minute transcribed", "Only for a paid transcription server.")
    spoken_chars = _optional_dollars("$ a million characters spoken", "Only for a paid speech server.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "service"], name="one_price_per_service")]

    def __str__(self) -> str:
        return self.get_service_display()


class DailyCap(WorkspaceRow):
    USUAL_DOLLARS = Decimal(10)
    # Ten hours of a vendor's engine over Twilio, at the assumed prices.
    USUAL_REAL_DOLLARS = Decimal(200)

    dollars = _dollars("$ a day", USUAL_DOLLARS)
    real_dollars = _optional_dollars(
        "$ a day for real callers",
        "Their own ceiling, past which callers are turned away. If empty, they share the cap with test calls.",
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace"], name="one_cap_per_workspace")]

    def __str__(self) -> str:
        return f"${self.dollars:.2f} a day"

    @classmethod
    def of(cls, workspace_id: int) -> "DailyCap":
        """The saved one, or else the usual one, unsaved."""
        saved = cls.objects.filter(workspace=workspace_id).first()
        return saved or cls(workspace_id=workspace_id, real_dollars=cls.USUAL_REAL_DOLLARS)


class LedgerEntry(WorkspaceRow):
    """What a deleted call had used, under the call's own field names. It holds no number, name or words."""

    started_at = models.DateTimeField()
    engine = models.CharField(max_length=20, blank=True)
    source = models.CharField(max_length=10)
    is_test = models.BooleanField()
    duration_s = models.FloatField(null=True)
    input_text_tokens = models.PositiveBigIntegerField(null=True)
    output_text_tokens = models.PositiveBigIntegerField(null=True)
    input_audio_tokens = models.PositiveBigIntegerField(null=True)
    output_audio_tokens = models.PositiveBigIntegerField(null=True)
    cached_text_tokens = models.PositiveBigIntegerField(null=True)
    cached_audio_tokens = models.PositiveBigIntegerField(null=True)
    transcribed_s = models.PositiveBigIntegerField(null=True)
    spoken_chars = models.PositiveBigIntegerField(null=True)
    on_paid_servers = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "ledger entries"
        indexes = [models.Index(fields=["workspace", "started_at"], name="ledger_by_time")]

    def __str__(self) -> str:
        return f"Ledger entry {self.pk}"
