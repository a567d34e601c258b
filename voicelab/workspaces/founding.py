"""Making workspaces and their members."""

import tomllib
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from voicelab.directory.models import RegionalLanguage
from voicelab.profiles.presets import read_preset
from voicelab.workspaces.models import Membership, Role, Workspace

DEMO_WORKSPACE_NAME = "Demo"
OWN_WORKSPACE_NAME = "My workspace"


def _shipped(name: str) -> dict[str, Any]:
    return tomllib.loads((files("voicelab.profiles") / "data" / name).read_text(encoding="utf-8"))


def _shipped_places(workspace: Workspace) -> Iterator[RegionalLanguage]:
    for region in _shipped("regions.toml")["regions"]:
        state = region["names"].partition(",")[0]
        for names, within in [(region["names"], ""), *((city, state) for city in region.get("cities", ()))]:
            place, _, other_names = names.partition(", ")
            yield RegionalLanguage(
                workspace=workspace, place=place, other_names=other_names, state=within, language=region["language"]
            )


def furnish_workspace(workspace: Workspace) -> None:
    """Give a new workspace its own editable copy of the shipped presets and regional languages."""
    for name, table in _shipped("human_profiles.toml").items():
        preset = read_preset(name, table)
        preset.workspace = workspace
        preset.save()
    RegionalLanguage.objects.bulk_create(_shipped_places(workspace))


@transaction.atomic
def create_workspace(name: str, *, is_demo: bool = False) -> Workspace:
    workspace = Workspace.objects.create(name=name, is_demo=is_demo)
    furnish_workspace(workspace)
    return workspace


def ensure_first_workspace() -> Workspace:
    """In a new home it is the demo's."""
    try:
        return Workspace.objects.first() or create_workspace(DEMO_WORKSPACE_NAME, is_demo=True)
    except IntegrityError:
        # Another process starting at the same moment made it.
        return Workspace.objects.get(name=DEMO_WORKSPACE_NAME)


@transaction.atomic
def ensure_own_workspace() -> Workspace:
    """The first that is not the demo's."""
    # The lock makes a second request wait, and then find what the first one made.
    names = list(Workspace.objects.select_for_update().filter(is_demo=True).values_list("name", flat=True))
    name = f"{OWN_WORKSPACE_NAME} 2" if OWN_WORKSPACE_NAME in names else OWN_WORKSPACE_NAME
    return Workspace.objects.filter(is_demo=False).first() or create_workspace(name)


@transaction.atomic
def add_member(workspace: Workspace, user: User, role: Role = Role.OPERATOR) -> Membership:
    """Add a member, or change their role."""
    if not user.is_staff:
        # To Django this means only "may sign in to the admin". Platform staff are superusers.
        user.is_staff = True
        user.save(update_fields=["is_staff"])
    return Membership.objects.update_or_create(workspace=workspace, user=user, defaults={"role": role})[0]
