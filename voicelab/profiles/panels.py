"""Lets an app that this one cannot import add a panel to a draft's or a contact's page."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from django.db.models import Model
from django.http import HttpRequest
from django.utils.safestring import SafeString

Renderer = Callable[[HttpRequest, Any], SafeString | str]

_renderers: defaultdict[type[Model], list[Renderer]] = defaultdict(list)


def register_panel(model: type[Model], render: Renderer) -> None:
    """`render(request, row)` returns HTML from `render_to_string`, or "" for no panel. It may hold forms of its own."""
    if render not in _renderers[model]:
        _renderers[model].append(render)


def panels_for(request: HttpRequest, row: Model) -> list[str]:
    return [panel for render in _renderers[type(row)] if (panel := render(request, row))]
