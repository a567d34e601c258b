"""One call of the agent, whatever its framework.

On a test call everything travels in the call itself, and the Lab has the recording. A production call is opened through
the Lab's API, and uploaded when it ends.
"""

import asyncio
import json
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial, wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ParamSpec
from uuid import UUID, uuid4

from voicelab_plugin.lab import Lab, LabError, in_thread, logger, retried, within
from voicelab_plugin.settings import AgentSetting, Later, apply, in_force

P = ParamSpec("P")

# Settings that come later are not applied, since the caller is by then in conversation.
SETTINGS_WITHIN_S = 3
MOST_EVENTS = 10_000
EVENTS_A_REQUEST = 200
LONGEST_TEXT = 2000
# A data channel may refuse a larger message.
LARGEST_ECHO_BYTES = 50_000
MOST_WAITING_UPLOADS = 100
UNCONFIRMED = (
    "The agent's plug-in could not confirm that this call is the Lab's, so it took no settings and reports nothing. "
    "Give the agent VOICELAB_URL and VOICELAB_TOKEN, or on a private machine VOICELAB_TRUST_CALLERS=1."
)
_upload_places = threading.Semaphore(MOST_WAITING_UPLOADS)


def harmless(work: Callable[P, object]) -> Callable[P, None]:
    """No fault of the plug-in may reach the agent."""

    @wraps(work)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            work(*args, **kwargs)
        except Exception:
            logger.exception("The Voice Lab plug-in failed in %s. The call goes on.", work.__name__)

    return guarded


class AgentCall:
    def __init__(
        self,
        lab: Lab,
        platform: str,
        *,
        settings: Callable[[Later], Iterable[AgentSetting]],
        send: Callable[[dict[str, Any]], Awaitable[object]],
        now_s: Callable[[], float],
    ) -> None:
        """`send` reaches the caller's end, and `now_s` is the clock of the events and of the recording."""
        self._lab, self._platform = lab, platform
        self._settings, self._send, self._now_s = settings, send, now_s
        self._key, self._call_id = uuid4().hex, ""
        self._events: list[dict[str, Any]] = []
        self._texts: dict[str, str] = {}
        self._noted = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._folder: TemporaryDirectory[str] | None = None
        self._is_test = self._has_ended = False

    @property
    def has_begun(self) -> bool:
        return self._task is not None

    @property
    def wants_audio(self) -> bool:
        return bool(self._lab.url) and self._lab.audio and not self._is_test and not self._has_ended

    def file(self, name: str) -> Path:
        """In a folder that is deleted after the upload."""
        self._folder = self._folder or TemporaryDirectory(prefix="voicelab-")
        return Path(self._folder.name) / name

    def begin(self, opening: Mapping[str, Any] | None, *, is_signed: bool = False) -> None:
        """`opening` is whatever the caller's end handed over."""
        if not self._task:
            claims_test = opening is not None and "voicelab_call_id" in opening
            self._task = asyncio.create_task(
                self._logged(self._hold_test(opening, is_signed) if opening and claims_test else self._open())
            )

    def note(self, kind: str, at_s: float, **fields: Any) -> None:
        if len(self._events) < MOST_EVENTS:
            event = {"type": kind, "at_s": at_s, **fields}
            self._events.append({name: _tidy(value) for name, value in event.items() if value is not None})
            self._noted.set()

    def end(self, recordings: Sequence[Path] = ()) -> "Future[None] | None":
        """Gives the upload, if any. `recordings` is one file of two channels, or the caller's and the agent's."""
        if self._has_ended:
            return None
        self._has_ended = True
        if self._task:
            self._task.cancel()
        if self._lab.url and self._task and not self._is_test:
            if _upload_places.acquire(blocking=False):
                return in_thread(partial(self._upload, recordings))
            logger.warning("A call was not sent to the Lab: %d are already waiting.", MOST_WAITING_UPLOADS)
        self._erase_files()
        return None

    async def _logged(self, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
        except LabError as error:
            logger.warning("The agent keeps its own settings for this call: %s", error)
            self._note_settings()
        except Exception:
            logger.exception("The Voice Lab plug-in failed. The call goes on.")

    async def _hold_test(self, opening: Mapping[str, Any], is_signed: bool) -> None:
        if not (is_signed or self._lab.trust_callers or await self._is_the_labs(opening["voicelab_call_id"])):
            logger.warning(UNCONFIRMED)
            await self._send({"event": "voicelab", "events": [{"type": "notice", "at_s": 0, "text": UNCONFIRMED}]})
            # Or any caller could keep a call out of the Lab by claiming to be it.
            return await self._open()
        self._is_test = True
        if unapplied := await self._apply(json.loads(opening.get("voicelab_settings") or "{}")):
            self.note("notice", self._now_s(), text=f"The agent's plug-in could not set {', '.join(unapplied)}.")
        await self._send({"event": "settings", **self._description()})
        while True:
            while self._events:
                await self._send({"event": "voicelab", "events": [self._events.pop(0)], "now_s": self._now_s()})
            self._noted.clear()
            await self._noted.wait()

    async def _is_the_labs(self, call_id: object) -> bool:
        """A call's id cannot be guessed, so one that the Lab is holding now proves who is calling."""
        if not self._lab.url:
            return False
        try:
            asking = partial(self._lab.request, "GET", f"/api/calls/{UUID(str(call_id))}/", SETTINGS_WITHIN_S)
            call = await within(SETTINGS_WITHIN_S, asking)
        except (LabError, ValueError) as error:
            logger.warning("A test call could not be confirmed: %s", error)
            return False
        return bool(call["status"] == "running" and call["source"] == "scripted")

    async def _open(self) -> None:
        """With no name, the settings would be those of the Lab's own engine, so none are taken."""
        if self._lab.url and self._lab.agent:
            given = (await within(SETTINGS_WITHIN_S, self._request_opening))["snapshot"]["settings"]
            await self._apply({key: item["value"] for key, item in given.items() if item["source"] != "builtin"})
        self._note_settings()

    def in_force(self) -> dict[str, Any]:
        return in_force(self._settings(lambda work: None))

    async def _apply(self, wanted: Mapping[str, Any]) -> list[str]:
        unfinished: list[Awaitable[object]] = []
        unapplied = apply(self._settings(unfinished.append), wanted)
        for work in unfinished:
            await work
        # An agent's own prompt is never read out, but one that the Lab gave is confirmed.
        given = {key: text for key, text in wanted.items() if isinstance(text, str) and key not in unapplied}
        self._texts = given if len(json.dumps(given)) <= LARGEST_ECHO_BYTES else {}
        return unapplied

    def _request_opening(self) -> Any:
        named = {"agent": self._lab.agent, "version": self._lab.version, "platform": self._platform}
        body = {"key": self._key, **{name: value for name, value in named.items() if value}}
        call = self._lab.request("POST", "/api/calls/open/", json=body)
        self._call_id = call["id"]
        return call

    def _description(self) -> dict[str, Any]:
        version = self._lab.version[:100] or None
        return {"settings": self.in_force() | self._texts, "platform": self._platform, "version": version}

    @harmless
    def _note_settings(self) -> None:
        event = {"type": "settings_exchanged", "at_s": _tidy(self._now_s()), "side": "confirmed"}
        self._events.append({**event, **self._description()})

    def _upload(self, recordings: Sequence[Path]) -> None:
        try:
            retried(partial(self._post, list(self._events), recordings))
        except (LabError, OSError) as error:
            logger.warning("A call was not sent to the Lab: %s", error)
        finally:
            self._erase_files()
            _upload_places.release()

    def _post(self, events: list[dict[str, Any]], recordings: Sequence[Path]) -> None:
        """Safe to repeat: the Lab stores nothing twice."""
        if not self._call_id:
            self._request_opening()
        path = f"/api/calls/{self._call_id}/"
        for first in range(0, len(events), EVENTS_A_REQUEST):
            body = {"first_seq": first, "events": events[first : first + EVENTS_A_REQUEST]}
            self._post_unless_refused(f"{path}events/", json=body)
        with ExitStack() as stack:
            names = zip(("file", "voice_file"), recordings, strict=False)
            files = {name: stack.enter_context(recording.open("rb")) for name, recording in names}
            if files and self._post_unless_refused(f"{path}recording/", files=files, data={"caller_channel": "left"}):
                return
        self._lab.request("POST", f"{path}finish/", json={})

    def _post_unless_refused(self, path: str, **content: Any) -> bool:
        """One part that the Lab will not take must not cost the rest."""
        try:
            self._lab.request("POST", path, **content)
        except LabError as error:
            if error.may_pass:
                raise
            logger.warning("Part of a call was not sent to the Lab: %s", error)
            return False
        return True

    def _erase_files(self) -> None:
        if self._folder:
            self._folder.cleanup()


def _tidy(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _tidy(item) for name, item in value.items()}
    if isinstance(value, float):
        return max(0.0, round(value, 3))
    return value[:LONGEST_TEXT].replace("\0", "") if isinstance(value, str) else value
