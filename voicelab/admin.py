from voicelab.directory import admin as directory
from voicelab.workspaces import admin as workspaces

__all__ = ["directory", "workspaces"]
