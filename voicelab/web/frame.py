"""What every template has without asking: `may`, the header's workspace menu, the tabs, and a stamp in each form."""

from typing import Any

from django import template
from django.http import HttpRequest
from django.template.defaulttags import CsrfTokenNode
from django.utils.functional import SimpleLazyObject
from django.utils.html import format_html

from voicelab.web.forms.stamps import FIELD, Stamp
from voicelab.web.navigation import current_link, links_for
from voicelab.workspaces.access import (
    has_role,
    is_platform_staff,
    stay_in_workspace,
    visible_workspaces,
    workspace_if_any,
)
from voicelab.workspaces.rights import RIGHTS

WORKSPACES_OFFERED = 12

register = template.Library()


def rights(request: HttpRequest) -> dict[str, Any]:
    """A context processor: `{% if may.place_calls %}`, for each right in the current workspace."""

    def held() -> set[str]:
        workspace = workspace_if_any(request)
        return {name for name, role in RIGHTS.items() if workspace and has_role(request, workspace, role)}

    return {"may": SimpleLazyObject(lambda: dict.fromkeys(map(str.lower, held()), True))}


@register.simple_tag(takes_context=True)
def csrf_token(context: template.Context) -> str:
    """Django's tag and the stamp. No form can be posted without this tag, so none can forget its stamp."""
    token = CsrfTokenNode().render(context)
    request = context.get("request")
    if request is None or not request.user.is_authenticated:
        return token
    workspace = workspace_if_any(request)
    stamp = Stamp.new(request.user.pk, workspace.pk if workspace else None)
    # Without autocomplete="off", Firefox puts the old value back into a reloaded page.
    return format_html('{}<input type="hidden" name="{}" value="{}" autocomplete="off">', token, FIELD, stamp.signed())


@register.inclusion_tag("voicelab/workspace_menu.html", takes_context=True)
def workspace_menu(context: template.Context) -> dict[str, Any]:
    request = context["request"]
    if (workspace := workspace_if_any(request)) is None:
        return {}
    # The header is about to name it, so the sidebar's links must lead there too.
    stay_in_workspace(request)
    return {
        "request": request,
        "workspace": workspace,
        "others": visible_workspaces(request.user).exclude(pk=workspace.pk).only("name")[:WORKSPACES_OFFERED],
        "next": SimpleLazyObject(lambda: current_link(request, links_for(request))),
    }


@register.inclusion_tag("voicelab/section_tabs.html", takes_context=True)
def section_tabs(context: template.Context) -> dict[str, Any]:
    request = context.get("request")
    if request is None or workspace_if_any(request) is None:
        return {}
    links = links_for(request)
    if not (current := current_link(request, links)):
        return {}
    section = links[current].section
    tabs = {path: tab for path, tab in links.items() if tab.section is section}
    return {"section": section, "tabs": tabs, "current": current}


@register.inclusion_tag("voicelab/demo_note.html", takes_context=True)
def demo_note(context: template.Context) -> dict[str, Any]:
    if (request := context.get("request")) is None:
        return {}
    return {"request": request, "workspace": workspace_if_any(request), "may_remove": is_platform_staff(request.user)}
