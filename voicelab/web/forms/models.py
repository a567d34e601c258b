from django.db import models


class SealedForm(models.Model):
    """The answer to a form, or a form that waits for a sign-in. Only the browser that sent it can find or open it."""

    digest = models.CharField(primary_key=True, max_length=64)
    # Empty while the form is being worked on.
    sealed = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()

    class Meta:
        app_label = "profiles"

    def __str__(self) -> str:
        return self.digest
