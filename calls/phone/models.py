from django.conf import settings
from django.core.validators import RegexValidator
from django.db import models

from voicelab.directory.numbers import normalise_number
from voicelab.storage.secrets import EncryptedTextField
from voicelab.workspaces.models import WorkspaceRow


class TwilioAccount(WorkspaceRow):
    account_sid = models.CharField(
        "account SID",
        max_length=34,
        db_index=True,
        validators=[RegexValidator(r"\AAC[0-9a-fA-F]{32}\Z", "An account SID is AC followed by 32 hex digits.")],
    )
    auth_token = EncryptedTextField()
    from_number = models.CharField(max_length=32, help_text="The Twilio number that “Call my phone” rings from.")

    class Meta:
        verbose_name = "Twilio account"
        constraints = [models.UniqueConstraint(fields=["workspace"], name="one_twilio_account_per_workspace")]

    def __str__(self) -> str:
        return self.account_sid

    def clean(self) -> None:
        if self.from_number:
            saved = TwilioAccount.objects.filter(pk=self.pk).values_list("from_number", flat=True)
            self.from_number = normalise_number(self.from_number, self.workspace.region, lambda number: number in saved)


class OperatorPhone(WorkspaceRow):
    """An operator's own number. The Lab rings it for a test only after they have typed a code read out to it."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    number = models.CharField(max_length=16)
    is_confirmed = models.BooleanField(default=False)
    code_hash = models.CharField(max_length=64, blank=True)
    guesses = models.PositiveSmallIntegerField(default=0)
    code_sent_at = models.DateTimeField(null=True)
    codes_sent_that_day = models.PositiveSmallIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "user"], name="one_phone_per_operator")]

    def __str__(self) -> str:
        return self.number
