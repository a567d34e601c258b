"""Registers this package's tables. Each names the `app_label` that its table and admin address were released under."""

from voicelab.directory import models as directory
from voicelab.inference import models as inference
from voicelab.web.forms import models as forms
from voicelab.workspaces import models as workspaces

__all__ = ["directory", "forms", "inference", "workspaces"]
