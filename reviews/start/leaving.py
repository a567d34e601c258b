"""Leaving the demo for a workspace of one's own."""

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import Model, Q

from calls import demo
from calls.assistant.models import Conversation, TurnRecord
from calls.models import Call, Scenario
from calls.scenarios.shipped import as_shipped, install_shipped
from calls.vendors.models import DailyCap, Price
from rerank.models import Fact, Memory, Picks
from reviews.models import Review
from reviews.tuning.models import Run
from voicelab.directory.models import Contact, Line, RegionalLanguage
from voicelab.profiles.models import Change, Draft, HumanProfile, Profile
from voicelab.workspaces.access import Role, is_platform_staff, visible_workspaces
from voicelab.workspaces.founding import add_member, ensure_own_workspace
from voicelab.workspaces.models import Membership, Workspace, WorkspaceRow

# What every workspace has, and what trying the demo leaves behind.
LEFT_BY_TRYING = (
    *(HumanProfile, RegionalLanguage, Picks, Price, DailyCap),
    *(Change, Run, Review, TurnRecord),
)


def own_workspace(user: User, current: Workspace) -> Workspace:
    """Where this user's own calls should go. Only platform staff get a new workspace made for them."""
    if not current.is_demo:
        return current
    if found := visible_workspaces(user, Role.OPERATOR).filter(is_demo=False).first():
        return found
    if not is_platform_staff(user):
        return current
    workspace = ensure_own_workspace()
    add_member(workspace, user, Role.ADMINISTRATOR)
    install_shipped(workspace)
    return workspace


def own_things_in(workspace: Workspace, user: User) -> list[str]:
    """The kinds of thing in the demo's workspace that somebody brought there. Commands put things there by default."""
    on_its_lines = Q(target__in=[demo.SHOP_LINE, demo.MISTUNED_LINE])
    of_the_demo: dict[type[Model], Q] = {
        Call: Q(is_test=True) & (Q(snapshot__agent_url=None) | Q(snapshot__agent_url="")),
        Line: Q(number__in=[demo.SHOP_LINE, demo.MISTUNED_LINE]),
        Contact: Q(number__in=[demo.REGULAR, demo.VISITOR]),
        Fact: Q(text__in=demo.FACTS),
        Memory: Q(text=demo.MEMORY),
        Profile: on_its_lines | Q(settings={}),
        Draft: on_its_lines,
        Conversation: Q(kind=Conversation.Kind.CALL),
        Scenario: Q(name__in=as_shipped(workspace)),
        Membership: Q(user=user),
    }
    return sorted(
        str(model._meta.verbose_name_plural)
        for model in admin.site._registry
        if issubclass(model, WorkspaceRow)
        and model not in LEFT_BY_TRYING
        and model._default_manager.filter(workspace=workspace).exclude(of_the_demo.get(model, Q())).exists()
    )
