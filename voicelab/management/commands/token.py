from typing import Any

from voicelab.runtime.first_run import prepare_home
from voicelab.terminal import LabCommand
from voicelab.workspaces.tokens import issue_token


class Command(LabCommand):
    help = "Print a new API token for the first workspace's administrator."
    requires_system_checks = []

    def handle(self, **options: Any) -> str:
        workspace, administrator = prepare_home()
        return issue_token(workspace, administrator, name="voicelab token")
