"""ElevenLabs. A change for one call is a branch, and a change to an agent is a new version of its main branch."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial
from typing import IO, Any

from calls.hosted.platforms import base
from calls.hosted.platforms.base import CallPage, Changes, HostedApi, LiveAgent, PreparedCall, is_signed
from calls.hosted.platforms.documents import Document, changed_parts
from calls.hosted.platforms.faults import NotOnPlatform
from calls.hosted.platforms.sending import HandOver
from voicelab.profiles.controls.platforms import ELEVENLABS

WEBHOOK_VALID_FOR_S = 1800
BRANCH_PREFIX = "voicelab-test-"
BRANCH_NOTE = "For one test call from Voice Lab, which archives it afterwards."


class ElevenLabsApi(HostedApi):
    platform = ELEVENLABS
    own_address = "https://api.elevenlabs.io"
    webhook_types = ("post_call_transcription", "post_call_audio")
    webhook_paths = ("type", "data", "data.conversation_id")
    mark_path = f"conversation_initiation_client_data.dynamic_variables.{base.TEST_CALL_MARK}"

    def make_sdk(self, api_key: str, client: HandOver) -> Any:
        from elevenlabs.client import ElevenLabs

        return ElevenLabs(api_key=api_key, base_url=self.address, httpx_client=client).conversational_ai

    def agents(self) -> Iterator[tuple[str, str]]:
        items = base.every_item(partial(self._page, self.sdk.agents.list, "agents"))
        return ((item["agent_id"], item["name"]) for item in items if not item.get("archived"))

    def list_calls(self, since: datetime, until: datetime, cursor: str, agent_id: str | None) -> CallPage:
        listing = partial(
            self.sdk.conversations.list,
            agent_id=agent_id,
            call_start_after_unix=int(since.timestamp()) - 1,
            call_start_before_unix=int(until.timestamp()) + 1,
            text_only=False,
        )
        items, cursor = self._page(listing, "conversations", cursor)
        return CallPage([item["conversation_id"] for item in items], cursor)

    def _page(self, listing: Any, kind: str, cursor: str) -> tuple[list[Document], str]:
        page = self.sender.read(partial(listing, page_size=base.PAGE_SIZE, cursor=cursor or None))
        return page[kind], page["next_cursor"] if page["has_more"] else ""

    def call(self, call_id: str) -> Document:
        return dict(self.sender.read(lambda: self.sdk.conversations.get(call_id)))

    def is_finished(self, call: Document) -> bool:
        return call.get("status") not in ("initiated", "in-progress", "processing")

    def download_recording(self, call: Document, file: IO[bytes]) -> None:
        if call.get("has_audio") is False:
            raise NotOnPlatform("ElevenLabs has no recording of it.")
        self.sender.download(lambda: self.sdk.conversations.audio.get(call["conversation_id"]), file)

    def live_agent(self, agent_id: str) -> LiveAgent:
        document = self.sender.read(lambda: self.sdk.agents.get(agent_id))
        edited_at = datetime.fromtimestamp(document["metadata"]["updated_at_unix_secs"], UTC)
        return LiveAgent(agent_id, document.get("version_id") or "", edited_at, document, self.settings_in(document))

    def change_agent(self, live: LiveAgent, changes: Changes) -> None:
        update = partial(
            self.sdk.agents.update,
            live.id,
            branch_id=live.document.get("branch_id"),
            version_description="Applied from Voice Lab",
            request_options={"additional_body_parameters": _patch(changes)},
        )
        self.sender.write(update)

    def prepare_call(
        self, live: LiveAgent, changes: Changes, variables: Mapping[str, str], afterwards: ExitStack
    ) -> PreparedCall:
        branch_id, confirmed = None, live.settings
        if changes:
            call_id = variables[base.TEST_CALL_MARK]
            name = f"{BRANCH_PREFIX}{call_id}-{secrets.token_hex(2)}"
            # First, since the branch may be made although the answer is lost.
            afterwards.callback(self.remove_leftovers, live.id, call_id)
            create = partial(self.sdk.agents.branches.create, parent_version_id=live.version, description=BRANCH_NOTE)
            branch_id = self.sender.write(lambda: create(live.id, name=name, **_patch(changes)))["created_branch_id"]
            afterwards.callback(self._archive, live.id, branch_id)
            confirmed = self.settings_in(self.sender.read(lambda: self.sdk.agents.get(live.id, branch_id=branch_id)))
        signed = self.sender.read(lambda: self.sdk.conversations.get_signed_url(agent_id=live.id, branch_id=branch_id))
        return PreparedCall(signed["signed_url"], confirmed)

    def _archive(self, agent_id: str, branch_id: str) -> None:
        """ElevenLabs deletes no branch."""
        self.sender.read(lambda: self.sdk.agents.branches.update(agent_id, branch_id, is_archived=True))

    def remove_leftovers(self, agent_id: str, call_id: str) -> None:
        listed = self.sender.read(lambda: self.sdk.agents.branches.list(agent_id, limit=base.PAGE_SIZE))
        for branch in listed["results"]:
            ours = BRANCH_PREFIX if base.must_be_over(branch["created_at"]) else f"{BRANCH_PREFIX}{call_id}-"
            if branch["name"].startswith(ours) and not (branch["is_archived"] or branch.get("current_live_percentage")):
                self._archive(agent_id, branch["id"])

    @classmethod
    def is_genuine(cls, headers: Mapping[str, str], body: bytes, secret: str) -> bool:
        parts = dict(part.strip().partition("=")[::2] for part in headers.get("elevenlabs-signature", "").split(","))
        sent_at = parts.get("t", "")
        return is_signed(secret, f"{sent_at}.".encode() + body, parts.get("v0", ""), sent_at, WEBHOOK_VALID_FOR_S)


def _patch(changes: Changes) -> Document:
    """Only what changes, which ElevenLabs merges into the rest. It takes no null, so unsetting writes the default."""
    unset = {"speculative_turn": False, "spelling_patience": "auto", "turn_eagerness": "normal", "prompt": ""}
    written = {name: unset[name.rpartition(".")[2]] if value is None else value for name, value in changes.items()}
    return changed_parts({}, written)
