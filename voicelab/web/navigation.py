"""The sidebar and the tabs above a page, gathered from each app's `AppConfig.navigation`."""

from functools import cache
from typing import Any

from django.apps import apps
from django.contrib import admin
from django.http import HttpRequest
from django.urls import resolve, reverse
from django.utils.module_loading import import_string

from voicelab.web.sections import Section, Tab


def links_for(request: HttpRequest) -> dict[str, Tab]:
    """The tabs that this user may open, by path, in sidebar order."""
    tabs: list[Tab] = [tab for config in apps.get_app_configs() for tab in getattr(config, "navigation", ())]
    tabs.sort(key=lambda tab: (list(Section).index(tab.section), tab.order))
    return {path: tab for tab in tabs if _may_follow(request, path := reverse(tab.url_name))}


def current_link(request: HttpRequest, links: dict[str, Tab]) -> str:
    """The path of the tab under which this page stands, or "" if there is none."""
    owners = {prefix: path for path, tab in links.items() for prefix in (path, *tab.also)}
    return owners.get(max(filter(request.path.startswith, owners), key=len, default=""), "")


def opening_link(request: HttpRequest, links: dict[str, Tab]) -> str:
    wanted = (path for path, tab in links.items() if tab.opens_if and import_string(tab.opens_if)(request))
    return next(wanted, next(iter(links)))


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    """Each section leads to its first tab."""
    links = links_for(request)
    current = links.get(current_link(request, links))
    items: dict[Section, dict[str, Any]] = {}
    for path, tab in links.items():
        section, active = tab.section, current is not None and current.section is tab.section
        items.setdefault(section, {"title": section.title, "icon": section.icon, "link": path, "active": active})
    return [{"items": list(items.values())}]


def _may_follow(request: HttpRequest, path: str) -> bool:
    model_admin = _admin_at(path)
    return model_admin is None or model_admin.has_view_or_change_permission(request)


@cache
def _admin_at(path: str) -> admin.ModelAdmin[Any] | None:
    return getattr(resolve(path).func, "model_admin", None)
