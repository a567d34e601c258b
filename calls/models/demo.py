from django.db import models

from voicelab.workspaces.models import WorkspaceRow


class DemoProgress(WorkspaceRow):
    """Exists once the demo business has been loaded."""

    called = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "demo progress"
        constraints = [models.UniqueConstraint(fields=["workspace"], name="one_demo_per_workspace")]

    def __str__(self) -> str:
        return "Demo business"
