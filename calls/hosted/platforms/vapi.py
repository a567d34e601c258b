"""Vapi. A change for one call is an override, and a change to an assistant is live at once."""

import hmac
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from datetime import datetime, timedelta
from functools import partial
from typing import IO, Any

from calls.hosted.platforms import base
from calls.hosted.platforms.base import CallPage, Changes, HostedApi, LiveAgent, PreparedCall, is_signed
from calls.hosted.platforms.documents import Document, at_path, changed_parts
from calls.hosted.platforms.faults import NotOnPlatform, PlatformFault
from calls.hosted.platforms.sending import HandOver
from voicelab.profiles.controls.platforms import VAPI
from voicelab.profiles.controls.values import Value

PROMPT = "model.messages"
WEBHOOK_VALID_FOR_S = 300
LARGEST_PAGE = 1000
SOCKET = {
    "provider": "vapi.websocket",
    "audioFormat": {"format": "pcm_s16le", "container": "raw", "sampleRate": 16_000},
}


class VapiApi(HostedApi):
    platform = VAPI
    own_address = "https://api.vapi.ai"
    webhook_types = ("end-of-call-report",)
    webhook_paths = ("message.type", "message", "message.call.id")
    mark_path = f"assistantOverrides.variableValues.{base.TEST_CALL_MARK}"

    def make_sdk(self, api_key: str, client: HandOver) -> Any:
        from vapi import Vapi

        return Vapi(token=api_key, base_url=self.address, httpx_client=client)

    def agents(self) -> Iterator[tuple[str, str]]:
        items = base.every_item(partial(self._page, self.sdk.assistants.list, None))
        return ((item["id"], item.get("name") or "") for item in items)

    def list_calls(self, since: datetime, until: datetime, cursor: str, agent_id: str | None) -> CallPage:
        listing = partial(self.sdk.calls.list, created_at_ge=since, assistant_id=agent_id)
        items, cursor = self._page(listing, until, cursor)
        return CallPage([item["id"] for item in items], cursor)

    def _page(self, listing: Any, until: datetime | None, cursor: str) -> tuple[list[Document], str]:
        """Vapi has no cursor and gives the newest first, so a page goes on from the oldest moment of the last."""
        until = datetime.fromisoformat(cursor) if cursor else until
        # As text, because the SDK would drop a time's milliseconds.
        options = {"additional_query_parameters": {"createdAtLe": until.isoformat()} if until else {}}
        for limit in (base.PAGE_SIZE, LARGEST_PAGE):
            items = self.sender.read(partial(listing, limit=limit, request_options=options))
            if len(items) < limit:
                break
            if (oldest := min(datetime.fromisoformat(item["createdAt"]) for item in items)) != until:
                return items, oldest.isoformat()
        else:
            return items, (oldest - timedelta(milliseconds=1)).isoformat()
        return items, ""

    def call(self, call_id: str) -> Document:
        return dict(self.sender.read(lambda: self.sdk.calls.get(call_id)))

    def is_finished(self, call: Document) -> bool:
        return call.get("status") == "ended"

    def download_recording(self, call: Document, file: IO[bytes]) -> None:
        calls = self.sdk.calls
        try:
            self.sender.download(lambda: calls.call_artifact_controller_stereo_recording_download(call["id"]), file)
        except NotOnPlatform:
            self.sender.download(lambda: calls.call_artifact_controller_mono_recording_download(call["id"]), file)

    def live_agent(self, agent_id: str) -> LiveAgent:
        document = self.sender.read(lambda: self.sdk.assistants.get(agent_id))
        version, edited_at = str(document.get("latestVersion") or ""), datetime.fromisoformat(document["updatedAt"])
        return LiveAgent(agent_id, version, edited_at, document, self.settings_in(document))

    def settings_in(self, document: Document) -> dict[str, Value | None]:
        prompts = (line.get("content") for line in at_path(document, PROMPT) or () if line.get("role") == "system")
        return super().settings_in(document) | {PROMPT: next(prompts, None)}

    def change_agent(self, live: LiveAgent, changes: Changes) -> None:
        body = {"additional_body_parameters": _parts(live, changes)}
        self.sender.write(lambda: self.sdk.assistants.update(live.id, request_options=body))

    def prepare_call(
        self, live: LiveAgent, changes: Changes, variables: Mapping[str, str], afterwards: ExitStack
    ) -> PreparedCall:
        overrides = _parts(live, changes) | {"variableValues": dict(variables)}
        body = {"additional_body_parameters": {"transport": SOCKET, "assistantOverrides": overrides}}
        call = self.sender.write(lambda: self.sdk.calls.create(assistant_id=live.id, request_options=body))
        confirmed = self.settings_in(live.document | (call.get("assistantOverrides") or {}))
        return PreparedCall(call["transport"]["websocketCallUrl"], confirmed, call["id"])

    @classmethod
    def is_genuine(cls, headers: Mapping[str, str], body: bytes, secret: str) -> bool:
        if signature := headers.get("x-signature"):
            sent_at = headers.get("x-timestamp", "")
            message = f"{sent_at}.".encode() + body
            return is_signed(secret, message, signature.removeprefix("sha256="), sent_at, WEBHOOK_VALID_FOR_S)
        token = headers.get("x-vapi-secret") or headers.get("authorization", "").removeprefix("Bearer ")
        return bool(secret) and hmac.compare_digest(token.encode(), secret.encode())


def _parts(live: LiveAgent, changes: Changes) -> Document:
    written: dict[str, Any] = dict(changes)
    if PROMPT in changes:
        if not live.document.get("model"):
            raise PlatformFault("This assistant names no model, so it has no prompt to change.")
        lines = list(at_path(live.document, PROMPT) or ())
        at = next((index for index, line in enumerate(lines) if line.get("role") == "system"), None)
        prompt = [] if changes[PROMPT] is None else [{"role": "system", "content": changes[PROMPT]}]
        written[PROMPT] = prompt + lines if at is None else lines[:at] + prompt + lines[at + 1 :]
    return changed_parts(live.document, written)
