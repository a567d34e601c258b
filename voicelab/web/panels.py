"""Lets an app that this one cannot import add to its pages: a panel, or the price of instructions in time."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import Model
from django.http import HttpRequest
from django.utils.safestring import SafeString

from voicelab.profiles.briefs.brief import Brief

Renderer = Callable[[HttpRequest, Any], SafeString | str]

_renderers: defaultdict[type[Model], list[Renderer]] = defaultdict(list)


def register_panel(model: type[Model], render: Renderer) -> None:
    """`render(request, row)` returns HTML from `render_to_string`, or "" for no panel. It may hold forms of its own."""
    if render not in _renderers[model]:
        _renderers[model].append(render)


def panels_for(request: HttpRequest, row: Model) -> list[str]:
    return [panel for render in _renderers[type(row)] if (panel := render(request, row))]


@dataclass(frozen=True)
class PromptPriceNote:
    # None where calls have not shown a price.
    ms_per_char: float | None
    text: str
    link: str


_pricers: set[Callable[[Brief], PromptPriceNote]] = set()


def register_prompt_price(price: Callable[[Brief], PromptPriceNote]) -> None:
    _pricers.add(price)


def prompt_price_for(brief: Brief) -> PromptPriceNote | None:
    return next((price(brief) for price in _pricers), None)
