"""The language that a city or state suggests. Pure."""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

# The fields of a Place, as a query returns them.
PlaceRow = tuple[str, str, str, str]


class Place(NamedTuple):
    name: str
    other_names: str
    state: str
    language: str


def _fold(name: str) -> str:
    """A name without case, accents, spaces or punctuation."""
    decomposed = unicodedata.normalize("NFKD", name.casefold().replace("&", "and"))
    return "".join(char for char in decomposed if char.isalnum())


def _index(rows: Iterable[PlaceRow]) -> dict[str, list[Place]]:
    by_name: dict[str, list[Place]] = {}
    for place in map(Place._make, rows):
        for name in (place.name, *place.other_names.split(",")):
            by_name.setdefault(_fold(name), []).append(place)
    by_name.pop("", None)
    return by_name


def regional_language(rows: Iterable[PlaceRow], city: str, state: str) -> str:
    """The city's language, or else the state's, or "". A city counts only if it could be in the state given."""
    by_name = _index(rows)
    if not state:
        city, _, state = city.partition(",")
    states = by_name.get(_fold(state), [])
    state_names = {_fold(state), *(_fold(place.name) for place in states)}
    cities = [
        place
        for place in by_name.get(_fold(city), [])
        if not _fold(state) or not place.state or _fold(place.state) in state_names
    ]
    # Namesakes that disagree are no evidence.
    languages = {place.language for place in cities or states}
    return languages.pop() if len(languages) == 1 else ""
