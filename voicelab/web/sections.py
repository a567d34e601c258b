"""The sidebar's entries, and the tabs that each app puts under them in its `AppConfig.navigation`."""

from dataclasses import dataclass
from enum import Enum


class Section(Enum):
    """In sidebar order. Twelve is the most that there may be: a new page becomes a tab."""

    HOME = "Home", "home"
    NEEDS_YOU = "Needs you", "flag"
    CALLS = "Calls", "call"
    AGENTS = "Agents", "smart_toy"
    TEST = "Test", "add_call"
    TUNE = "Tune", "auto_fix_high"
    DRAFTS = "Drafts", "tune"
    TALK = "Talk", "mic"
    ASSISTANT = "Assistant", "forum"
    KNOWLEDGE = "Knowledge", "menu_book"
    CONTACTS = "Contacts", "contacts"
    SETTINGS = "Settings", "settings"

    def __init__(self, title: str, icon: str) -> None:
        self.title, self.icon = title, icon


@dataclass(frozen=True)
class Tab:
    section: Section
    order: int
    title: str
    # A tab that names an admin list is shown only to those who may view that list.
    url_name: str
    # Further path prefixes that stand under this tab.
    also: tuple[str, ...] = ()
    # The dotted path of a function of the request. While it answers true, the Lab opens on this tab.
    opens_if: str = ""
