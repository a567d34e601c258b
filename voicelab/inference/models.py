from django.db import models

from voicelab.inference.dialects import DIALECT_LABELS, ROLES
from voicelab.storage.secrets import EncryptedTextField
from voicelab.workspaces.models import WorkspaceRow

MAX_MODEL_NAME_CHARS = 300


class ModelServer(WorkspaceRow):
    """Who serves one role in one workspace. A role with no row is served by the built-in server."""

    role = models.CharField(max_length=20, choices=[(role, role.capitalize()) for role in ROLES])
    dialect = models.CharField("kind of server", max_length=20, choices=list(DIALECT_LABELS.items()))
    address = models.CharField(
        max_length=500, blank=True, help_text="Such as http://192.168.1.20:8080. Empty for the built-in server."
    )
    api_key = EncryptedTextField("API key", blank=True, default="")
    model = models.CharField(
        max_length=MAX_MODEL_NAME_CHARS, blank=True, help_text="May be left empty if the server has only one."
    )
    voice = models.CharField(
        max_length=200,
        blank=True,
        help_text="Another server's speech only. Used where a profile names none; alloy if empty.",
    )

    class Meta:
        app_label = "rerank"
        ordering = ["workspace_id", "role"]
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "role"],
                name="one_server_per_role",
                violation_error_message="This workspace already has a server for that role. Change that one.",
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_role_display()}: {self.get_dialect_display()}"
