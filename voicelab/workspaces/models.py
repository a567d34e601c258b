"""Workspaces, who may enter them, and what waits for them there."""

from django.conf import settings
from django.core.validators import MinValueValidator
from django.db import models
from django.utils import timezone

from voicelab.directory.language_names import LANGUAGE_NAMES
from voicelab.directory.numbers import validate_region
from voicelab.workspaces.targets import Targets


def language_choices() -> list[tuple[str, str]]:
    return sorted(LANGUAGE_NAMES.items(), key=lambda choice: choice[1])


class Role(models.TextChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMINISTRATOR = "administrator"

    @property
    def and_above(self) -> list["Role"]:
        roles = list(Role)
        return roles[roles.index(self) :]


class Workspace(models.Model):
    name = models.CharField(max_length=120, unique=True)
    region = models.CharField(
        "country",
        max_length=2,
        default="US",
        validators=[validate_region],
        help_text="A phone number without a country code is read as dialled here, such as US or IN.",
    )
    language = models.CharField(
        max_length=3, default="en", choices=language_choices, help_text="Calls open in it unless more is known."
    )
    keep_days = models.PositiveSmallIntegerField(
        "keep calls and chats (days)",
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text="Older ones are deleted for good, with their audio, words and reviews. Empty keeps them all.",
    )
    is_demo = models.BooleanField(default=False, db_default=False, editable=False)
    # Only the targets that differ from the defaults.
    target_values = models.JSONField(default=dict, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        app_label = "profiles"
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def targets(self) -> Targets:
        return Targets.model_validate(self.target_values)


class WorkspaceRow(models.Model):
    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE)

    class Meta:
        abstract = True


class Membership(WorkspaceRow):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="memberships")
    role = models.CharField(
        max_length=16,
        choices=Role.choices,
        default=Role.OPERATOR,
        help_text="Viewers read. Operators also edit drafts and place calls. "
        "Administrators also change live profiles, lines, members and tokens, and delete calls.",
    )

    class Meta:
        app_label = "profiles"
        verbose_name = "member"
        constraints = [models.UniqueConstraint(fields=["user", "workspace"], name="one_membership_per_user")]

    def __str__(self) -> str:
        return f"{self.user} ({self.role})"


class ApiToken(WorkspaceRow):
    """Acts as its user, in this workspace only. The token itself is never stored."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    name = models.CharField(max_length=120, blank=True, help_text="What will use it.")
    prefix = models.CharField("starts with", max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        app_label = "profiles"
        verbose_name = "API token"

    def __str__(self) -> str:
        return self.name or f"{self.prefix}…"


class NeedsYouItem(WorkspaceRow):
    """Something that wants a person's decision. `key` names the matter, so raising it again makes no second item."""

    key = models.CharField(max_length=200)
    title = models.CharField(max_length=200)
    detail = models.TextField(blank=True)
    # The control that would fix it, if one would.
    setting = models.CharField(max_length=64, blank=True)
    link = models.CharField(max_length=500, blank=True)
    # The same for a program to read. `calls` lists those that show it, each with its `id` and `url`.
    facts = models.JSONField(default=dict, blank=True)
    times_raised = models.PositiveIntegerField(default=1)
    raised_at = models.DateTimeField(default=timezone.now)
    snoozed_until = models.DateTimeField(null=True, blank=True)
    dismissed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        app_label = "profiles"
        ordering = ["-raised_at"]
        constraints = [models.UniqueConstraint(fields=["workspace", "key"], name="one_item_per_key")]

    def __str__(self) -> str:
        return self.title

    @property
    def kind(self) -> str:
        return self.key.partition(":")[0]
