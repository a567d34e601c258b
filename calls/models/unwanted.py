from django.db import models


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
