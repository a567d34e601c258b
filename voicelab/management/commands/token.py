from argparse import ArgumentParser
from typing import Any

from voicelab.runtime.first_run import add_workspace_option, administrator_of, workspace_named
from voicelab.terminal import LabCommand
from voicelab.workspaces.tokens import issue_token


class Command(LabCommand):
    help = "Print a new API token for a workspace's administrator."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_workspace_option(parser)

    def handle(self, **options: Any) -> str:
        workspace = workspace_named(options["workspace"])
        return issue_token(workspace, administrator_of(workspace), name="voicelab token")
