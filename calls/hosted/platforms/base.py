"""What the Lab asks of a hosted platform. Every method may raise a `PlatformFault`."""

import hashlib
import hmac
import json
import os
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from importlib.util import find_spec
from types import TracebackType
from typing import IO, Any, ClassVar, Self

from calls.hosted.platforms.documents import Document, at_path
from calls.hosted.platforms.faults import NeedsSetUp, PlatformFailed, PlatformFault
from calls.hosted.platforms.sending import HandOver, Sender
from voicelab.audio.limits import MAX_DURATION_S
from voicelab.profiles.controls.platforms import Platform
from voicelab.profiles.controls.values import Value

ID_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}"
# Set on the Lab's own test calls, so that they do not come back as production calls.
TEST_CALL_MARK = "voicelab_call_id"
PAGE_SIZE = 100

# By the platform's own names. None is a setting that is not set.
Changes = Mapping[str, Value | None]


@dataclass(frozen=True)
class CallPage:
    ids: list[str]
    # Empty on the last page.
    cursor: str


@dataclass(frozen=True)
class LiveAgent:
    """An agent as its callers get it now."""

    id: str
    version: str
    edited_at: datetime
    document: Document
    # Every declared setting.
    settings: Changes

    @property
    def fingerprint(self) -> str:
        """It differs after any edit."""
        state = [self.version, self.edited_at.isoformat(), self.settings]
        return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class PreparedCall:
    # A socket's address, or the platform's id for a call that is to be dialled.
    target: str
    # What the platform itself gave back for this call.
    confirmed: Changes
    # The platform's id for the call, if it has one yet.
    call_id: str = ""


class HostedApi(ABC):
    platform: ClassVar[Platform]
    own_address: ClassVar[str]
    # The webhooks that say that a call is over, or that more is known of it.
    webhook_types: ClassVar[tuple[str, ...]]
    # Where a webhook keeps its type, its call and that call's id.
    webhook_paths: ClassVar[tuple[str, str, str]]
    # Where a call's document has the mark of a test call.
    mark_path: ClassVar[str]

    def __init__(self, api_key: str, address: str = "") -> None:
        key, name = self.platform.key, self.platform.name
        if not find_spec(key):
            raise NeedsSetUp(
                f"{name} needs the {key} extra. In the Lab's folder, run `uv sync --extra {key}` or "
                f'`pip install ".[{key}]"`, and start the Lab again.'
            )
        # Without a key of its own, an SDK would send whichever one the environment holds.
        if not (api_key and api_key.isascii() and api_key.isprintable()):
            raise NeedsSetUp(
                f"There is no usable API key for {name}. Add one under Platform accounts or, for a command that is "
                f"given an address, set {key.upper()}_API_KEY."
            )
        self.address = address or self.usual_address()
        if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", self.address, re.ASCII):
            raise NeedsSetUp(f"The address of {name}'s API must look like {self.own_address}.")
        self.sender = Sender(name, self.address, api_key)
        self.sdk = self.make_sdk(api_key, HandOver())

    @classmethod
    def usual_address(cls) -> str:
        return os.environ.get(f"{cls.platform.key.upper()}_BASE_URL") or cls.own_address

    @classmethod
    def key_in_environment(cls) -> str:
        return os.environ.get(f"{cls.platform.key.upper()}_API_KEY", "").strip()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.sender.close()
        if isinstance(error, KeyError | TypeError | AttributeError):
            raise self.unexpected() from error

    def unexpected(self) -> PlatformFault:
        return PlatformFailed(f"{self.platform.name} answered in a shape that the Lab does not know.")

    @abstractmethod
    def make_sdk(self, api_key: str, client: HandOver) -> Any: ...

    @abstractmethod
    def agents(self) -> Iterator[tuple[str, str]]:
        """The id and the name of each."""

    @abstractmethod
    def list_calls(self, since: datetime, until: datetime, cursor: str, agent_id: str | None) -> CallPage: ...

    def calls(self, since: datetime, until: datetime, cursor: str = "", agent_id: str | None = None) -> CallPage:
        """One page of the calls that began between the two times, running ones too. Pages may overlap."""
        page = self.list_calls(since, until, cursor, agent_id)
        if (cursor and page.cursor == cursor) or not all(map(is_id, page.ids)):
            raise self.unexpected()
        return page

    @abstractmethod
    def call(self, call_id: str) -> Document: ...

    @abstractmethod
    def is_finished(self, call: Document) -> bool: ...

    def is_test_call(self, call: Document) -> bool:
        return at_path(call, self.mark_path) is not None

    @abstractmethod
    def download_recording(self, call: Document, file: IO[bytes]) -> None:
        """Two channels where there are two. Raises NotOnPlatform if there is no recording, or none yet."""

    @abstractmethod
    def live_agent(self, agent_id: str) -> LiveAgent: ...

    @abstractmethod
    def change_agent(self, live: LiveAgent, changes: Changes) -> None:
        """For all its callers. Every other field stays as it is."""

    @abstractmethod
    def prepare_call(
        self, live: LiveAgent, changes: Changes, variables: Mapping[str, str], afterwards: ExitStack
    ) -> PreparedCall:
        """One call with these changes, which no other caller gets. What must be undone goes on `afterwards`."""

    def remove_leftovers(self, agent_id: str, call_id: str) -> None:  # noqa: B027
        """Whatever was made for this test call of the Lab's, or for one so old that it must be over."""

    @classmethod
    @abstractmethod
    def is_genuine(cls, headers: Mapping[str, str], body: bytes, secret: str) -> bool:
        """Whether a webhook is signed with this secret, and recent. The SDK is not loaded, as that takes seconds."""

    def settings_in(self, document: Document) -> dict[str, Value | None]:
        values = {setting.name: at_path(document, setting.name) for setting in self.platform.settings}
        return {name: value if isinstance(value, Value) else None for name, value in values.items()}


def every_item(page_at: Callable[[str], tuple[list[Document], str]]) -> Iterator[Document]:
    """`page_at` takes a cursor, and gives a page and the next cursor. The first and the last are empty."""
    cursor, seen = "", set()
    while cursor not in seen:
        seen.add(cursor)
        items, cursor = page_at(cursor)
        yield from items


def is_id(text: object) -> bool:
    """An id goes into a route's path."""
    return isinstance(text, str) and re.fullmatch(ID_PATTERN, text) is not None


def must_be_over(made_at_s: float) -> bool:
    return made_at_s < time.time() - MAX_DURATION_S


def is_signed(secret: str, message: bytes, signature: str, sent_at: str, valid_for_s: float) -> bool:
    """HMAC-SHA256 in hex. `sent_at` is seconds or milliseconds since 1970."""
    if not (secret and re.fullmatch(r"[0-9]{1,15}", sent_at)):
        return False
    sent_s = int(sent_at) / (1000 if len(sent_at) > 11 else 1)
    expected = hmac.new(secret.encode(), message, hashlib.sha256).hexdigest()
    return hmac.compare_digest(expected.encode(), signature.encode()) and abs(time.time() - sent_s) <= valid_for_s
