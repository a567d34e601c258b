"""The numbers at both ends of a call, and the languages that places suggest."""

from django.db import models

from voicelab.profiles.layers import Purpose
from voicelab.workspaces.models import WorkspaceRow, language_choices


class Numbered(WorkspaceRow):
    number = models.CharField(max_length=40, help_text="Stored in international form, such as +14155550100.")
    name = models.CharField(max_length=120, blank=True)

    class Meta:
        abstract = True
        constraints = [
            models.UniqueConstraint(fields=["workspace", "number"], name="one_%(class)s_per_number"),
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.number})" if self.name else self.number


class Line(Numbered):
    purpose = models.CharField(
        max_length=16, choices=Purpose.choices, blank=True, help_text="Calls on this line use this purpose's profile."
    )

    class Meta(Numbered.Meta):
        app_label = "profiles"


class Contact(Numbered):
    city = models.CharField(max_length=120, blank=True)
    state = models.CharField(max_length=120, blank=True)
    language = models.CharField(
        max_length=3, blank=True, choices=language_choices, help_text="Remembered: their calls open in it."
    )
    notes = models.TextField(blank=True, max_length=10_000, help_text="Given to the agent as data, within a budget.")

    class Meta(Numbered.Meta):
        app_label = "profiles"


class RegionalLanguage(WorkspaceRow):
    place = models.CharField(max_length=120, help_text="A city, state or province.")
    other_names = models.CharField(max_length=300, blank=True, help_text="Older names and spellings, with commas.")
    state = models.CharField(
        max_length=120, blank=True, help_text="For a city: its state, which tells it from namesakes elsewhere."
    )
    language = models.CharField(max_length=3, choices=language_choices)

    class Meta:
        app_label = "profiles"
        ordering = ["place"]
        constraints = [models.UniqueConstraint(fields=["workspace", "place", "state"], name="one_language_per_place")]

    def __str__(self) -> str:
        return self.place
