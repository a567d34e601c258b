"""Settings at rest: live profiles, drafts, presets, and the record of every change to them."""

from typing import Any

from django.conf import settings as django_settings
from django.db import models
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from voicelab.profiles.layers import Layer, layer_name
from voicelab.workspaces.models import WorkspaceRow


class Targeted(WorkspaceRow):
    scope = models.CharField(max_length=16, choices=Layer.choices, default=Layer.DEFAULT)
    # A purpose or an E.164 number; empty for the workspace and the default profile.
    target = models.CharField(max_length=40, blank=True)

    class Meta:
        abstract = True

    @property
    def layer_name(self) -> str:
        return layer_name(self.scope, self.target)


class Profile(Targeted):
    """One live layer. It overrides by the presence of a key, so 0, False and "" override too."""

    settings = models.JSONField(default=dict, blank=True)
    # The id of the Change that made it so. A profile is emptied, not deleted, so that this only ever grows.
    revision = models.PositiveBigIntegerField(default=0, editable=False)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        verbose_name = "live profile"
        constraints = [models.UniqueConstraint(fields=["workspace", "scope", "target"], name="one_profile_per_target")]

    def __str__(self) -> str:
        return self.layer_name

    def get_absolute_url(self) -> str:
        return reverse("profiles:profile", args=[self.pk])


class DraftQuerySet(models.QuerySet["Draft"]):
    def with_live_settings(self) -> "DraftQuerySet":
        """Spares a list a query for each `is_applied`."""
        layer = {name: models.OuterRef(name) for name in ("workspace", "scope", "target")}
        return self.annotate(live_settings=models.Subquery(Profile.objects.filter(**layer).values("settings")))


class Draft(Targeted):
    """Settings on trial. They win on a test call, and applying merges them into the profile at `scope`."""

    name = models.CharField(max_length=120)
    settings = models.JSONField(default=dict, blank=True)
    # The outside agent that it was made for, by name or address, and the platform whose names its editor shows.
    agent = models.CharField(max_length=500, blank=True, default="", editable=False)
    platform = models.CharField(max_length=20, blank=True, default="", editable=False)
    revision = models.PositiveIntegerField(default=1, editable=False)
    tested_revision = models.PositiveIntegerField(null=True, editable=False)
    applied_revision = models.PositiveIntegerField(null=True, editable=False)
    # The live profile's revision when this draft was begun, or last applied.
    base_revision = models.PositiveBigIntegerField(default=0, editable=False)
    # The review behind its latest recommended change: a path on this site, or any other reference.
    review_ref = models.CharField(max_length=200, blank=True, editable=False)
    created_by = models.ForeignKey(
        django_settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+", editable=False
    )
    updated_at = models.DateTimeField(auto_now=True)

    objects = DraftQuerySet.as_manager()

    class Meta:
        ordering = ["-updated_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("profiles:draft", args=[self.pk])

    @property
    def is_tested(self) -> bool:
        return self.tested_revision == self.revision

    @property
    def is_applied(self) -> bool:
        """This revision was applied, and the live profile still has all that it sets."""
        if self.applied_revision != self.revision:
            return False
        draft: Any = self if hasattr(self, "live_settings") else Draft.objects.with_live_settings().get(pk=self.pk)
        return bool(self.settings.items() <= (draft.live_settings or {}).items())


class Change(Targeted):
    """Who changed which settings, when and why. `before` and `after` are the layer's whole settings.

    A change to a line, a preset or a place has that row's fields in `row_before` and `row_after`.
    """

    class Kind(models.TextChoices):
        SETTINGS = "settings", "Settings"
        LINE = "line", "Line"
        PRESET = "preset", "Human voice profile"
        PLACE = "place", "Regional language"

    class Action(models.TextChoices):
        EDIT = "edit", "Edited"
        APPLY = "apply", "Applied a draft"
        IMPORT = "import", "Imported"
        UNDO = "undo", "Undid a change"
        ADD = "add", "Added"
        DELETE = "delete", "Deleted"

    kind = models.CharField(max_length=8, choices=Kind.choices, default=Kind.SETTINGS)
    action = models.CharField(max_length=8, choices=Action.choices)
    # False for a change to a draft.
    is_live = models.BooleanField("live", default=True)
    before = models.JSONField()
    after = models.JSONField()
    row_before = models.JSONField(default=dict, blank=True)
    row_after = models.JSONField(default=dict, blank=True)
    draft = models.ForeignKey(Draft, null=True, blank=True, on_delete=models.SET_NULL, related_name="changes")
    review_ref = models.CharField("review", max_length=200, blank=True)
    undoes = models.OneToOneField("self", null=True, blank=True, on_delete=models.SET_NULL, related_name="undone_by")
    user = models.ForeignKey(django_settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    # Outlives the user's account.
    username = models.CharField("who", max_length=150, blank=True)
    created_at = models.DateTimeField("when", auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["workspace", "scope", "target"])]

    def __str__(self) -> str:
        return f"Change {self.pk} to {self.subject if self.is_live else 'a draft'}"

    def get_absolute_url(self) -> str:
        return reverse("profiles:change", args=[self.pk])

    @property
    def subject(self) -> str:
        row = self.row_after or self.row_before
        if self.kind in (self.Kind.PRESET, self.Kind.PLACE):
            return f"{self.get_kind_display()} “{row.get('name') or row.get('place')}”"
        return self.layer_name

    @property
    def review_url(self) -> str:
        is_local = self.review_ref.startswith("/") and url_has_allowed_host_and_scheme(self.review_ref, None)
        return self.review_ref if is_local else ""


class HumanProfile(WorkspaceRow):
    """A named preset of steering, chosen by the `human_profile` control."""

    name = models.CharField(max_length=80)
    direction = models.TextField(blank=True, max_length=10_000, help_text="The manner, in your own words.")
    steering = models.JSONField(default=dict, blank=True)
    # Keys of NEVER_SUPPORTED: what a person who speaks this way does, and no engine can be told to.
    wishes = models.JSONField(default=list, blank=True)

    class Meta:
        verbose_name = "human voice profile"
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_human_profile_per_name")]

    def __str__(self) -> str:
        return self.name
