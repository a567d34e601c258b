from typing import Any

from voicelab.profiles.management.files import WorkspaceCommand
from voicelab.profiles.profile_file import export_profiles
from voicelab.workspaces.models import Workspace


class Command(WorkspaceCommand):
    help = "Print the live profiles as one TOML file."

    def run(self, workspace: Workspace, options: dict[str, Any]) -> None:
        self.stdout.write("".join(export_profiles(workspace)))
