"""The sidebar, gathered from each app's `AppConfig.navigation`.

An entry has `section`, `title`, `icon`, `link` (a URL name) and `order`. A link to an admin list is shown to
those who may view that list; any entry may name a `permission`, the dotted path of a function of the request.
`also` lists further path prefixes under which the entry is highlighted.
"""

from functools import cache
from typing import Any

from django.apps import apps
from django.contrib import admin
from django.http import HttpRequest
from django.urls import resolve, reverse
from django.utils.module_loading import import_string

SECTIONS = ("Lab", "Tuning", "Assistant", "People", "Setup")


def links_for(request: HttpRequest) -> list[dict[str, Any]]:
    """The entries that this user may follow, in sidebar order, with each `link` made a path."""
    entries = [entry for config in apps.get_app_configs() for entry in getattr(config, "navigation", ())]
    entries.sort(key=lambda entry: (SECTIONS.index(entry["section"]), entry["order"]))
    links = [{**entry, "link": reverse(entry["link"])} for entry in entries]
    return [link for link in links if _may_follow(request, link)]


def current_link(request: HttpRequest, links: list[dict[str, Any]]) -> str | None:
    """The entry under which this page stands."""
    owners = {prefix: link["link"] for link in links for prefix in (link["link"], *link.get("also", ()))}
    return owners.get(max(filter(request.path.startswith, owners), key=len, default=""))


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    links = links_for(request)
    current = current_link(request, links)
    return [
        {
            "title": section,
            "items": [
                {"title": link["title"], "icon": link["icon"], "link": link["link"], "active": link["link"] == current}
                for link in links
                if link["section"] == section
            ],
        }
        for section in SECTIONS
    ]


def _may_follow(request: HttpRequest, link: dict[str, Any]) -> bool:
    if "permission" in link:
        return bool(import_string(link["permission"])(request))
    model_admin = _admin_at(link["link"])
    return model_admin is None or model_admin.has_view_or_change_permission(request)


@cache
def _admin_at(path: str) -> admin.ModelAdmin[Any] | None:
    return getattr(resolve(path).func, "model_admin", None)
