"""What a home needs before anything else: tables, a workspace and an administrator."""

import secrets
import shlex
import sys
from argparse import ArgumentParser

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db import transaction
from filelock import FileLock

from voicelab.storage.home import Home
from voicelab.storage.tables import pending_migrations
from voicelab.terminal import printable
from voicelab.workspaces.founding import add_member, ensure_first_workspace
from voicelab.workspaces.models import Membership, Role, Workspace

ADMINISTRATOR_NAME = "admin"


def prepare_home() -> tuple[Workspace, User]:
    """Bring the database up to date, and return the first workspace and its administrator. Safe to repeat."""
    home = Home(settings.VOICELAB_HOME)
    home.create()
    with FileLock(home.run / "prepare.lock"):
        if pending_migrations():
            call_command("migrate", interactive=False, verbosity=0)
        workspace = ensure_first_workspace()
        return workspace, administrator_of(workspace)


def add_workspace_option(parser: ArgumentParser) -> None:
    parser.add_argument("--workspace", metavar="NAME", help="default: the first, which is the demo until it is removed")


def option_for(workspace: Workspace) -> str:
    return f"--workspace {shlex.quote(workspace.name)}"


def workspace_named(name: str | None) -> Workspace:
    """The workspace that a command's `--workspace` names, or else the first. The pages may be showing another."""
    first = prepare_home()[0]
    if not name and (other := Workspace.objects.exclude(pk=first.pk).first()):
        notice = f"Using the first workspace, “{first}”. For another, add for example: {option_for(other)}"
        print(printable(notice), file=sys.stderr)
    if workspace := Workspace.objects.filter(name=name).first() if name else first:
        return workspace
    known = ", ".join(map(str, Workspace.objects.all()))
    raise CommandError(printable(f"No workspace is named {name!r}. There are: {known}."))


@transaction.atomic
def administrator_of(workspace: Workspace) -> User:
    active = User.objects.filter(is_active=True).order_by("pk")
    members = Membership.objects.filter(workspace=workspace, role=Role.ADMINISTRATOR).values("user")
    if administrator := active.filter(pk__in=members).first() or active.filter(is_superuser=True).first():
        return administrator
    taken = User.objects.filter(username=ADMINISTRATOR_NAME).exists()
    name = f"{ADMINISTRATOR_NAME}-{secrets.token_hex(2)}" if taken else ADMINISTRATOR_NAME
    # No password yet: only `up` has somewhere to show one.
    administrator = User.objects.create_superuser(name, password=None)
    add_member(workspace, administrator, Role.ADMINISTRATOR)
    return administrator


def give_first_password(administrator: User) -> str | None:
    """Generate and return a password for an administrator who has never had one."""
    administrator.refresh_from_db()
    if administrator.has_usable_password() or administrator.last_login:
        return None
    password = secrets.token_hex(10)
    administrator.set_password(password)
    administrator.save(update_fields=["password"])
    return password
