"""Retell. A change for one call is an override; a change to a published agent is a new published version."""

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import partial
from typing import IO, Any

from calls.hosted.platforms import base
from calls.hosted.platforms.base import CallPage, Changes, HostedApi, LiveAgent, PreparedCall, is_signed
from calls.hosted.platforms.documents import Document, at_path, changed_parts
from calls.hosted.platforms.faults import NotOnPlatform, PlatformFault
from calls.hosted.platforms.sending import HandOver
from voicelab.profiles.controls.platforms import RETELL

PROMPT = "general_prompt"
WEBHOOK_VALID_FOR_S = 300
# The best first. An account that keeps no personal data has only the scrubbed ones.
RECORDINGS = (
    "recording_multi_channel_url",
    "scrubbed_recording_multi_channel_url",
    "recording_url",
    "scrubbed_recording_url",
)
SET_BY_RETELL = ("llm_id", "version", "is_published", "last_modification_timestamp")
# An LLM has no name, so a copy is known by this variable, which holds the id of the Lab's call.
VARIABLES, COPY_MARK = "default_dynamic_variables", "voicelab_temporary_copy_for"


class RetellApi(HostedApi):
    platform = RETELL
    own_address = "https://api.retellai.com"
    webhook_types = ("call_ended", "call_analyzed")
    webhook_paths = ("event", "call", "call.call_id")
    mark_path = f"metadata.{base.TEST_CALL_MARK}"

    def make_sdk(self, api_key: str, client: HandOver) -> Any:
        from retell import Retell

        return Retell(api_key=api_key, base_url=self.address, http_client=client)

    def agents(self) -> Iterator[tuple[str, str]]:
        voices = (item for item in self._all(self.sdk.agent.list) if item.get("channel") != "chat")
        return ((item["agent_id"], item.get("agent_name") or "") for item in voices)

    def list_calls(self, since: datetime, until: datetime, cursor: str, agent_id: str | None) -> CallPage:
        between = {"type": "range", "op": "bt", "value": [round(1000 * end.timestamp()) for end in (since, until)]}
        wanted = {"start_timestamp": between} | ({"agent": [{"agent_id": agent_id}]} if agent_id else {})
        items, cursor = self._page(partial(self.sdk.call.list, filter_criteria=wanted, sort_order="ascending"), cursor)
        return CallPage([item["call_id"] for item in items], cursor)

    def _page(self, listing: Any, cursor: str) -> tuple[list[Document], str]:
        page = self.sender.read(partial(listing, limit=base.PAGE_SIZE, **{"pagination_key": cursor} if cursor else {}))
        return page["items"], page["pagination_key"] if page["has_more"] else ""

    def _all(self, listing: Any) -> Iterator[Document]:
        return base.every_item(partial(self._page, listing))

    def call(self, call_id: str) -> Document:
        return dict(self.sender.read(lambda: self.sdk.call.retrieve(call_id)))

    def is_finished(self, call: Document) -> bool:
        return call.get("call_status") not in ("registered", "ongoing")

    def download_recording(self, call: Document, file: IO[bytes]) -> None:
        if not (link := next(filter(None, map(call.get, RECORDINGS)), None)):
            raise NotOnPlatform("Retell has no recording of it.")
        self.sender.download(str(link), file)

    def live_agent(self, agent_id: str) -> LiveAgent:
        """Its newest published version, or its newest draft if it has never been published."""
        agent = self.sender.read(lambda: self.sdk.agent.retrieve(agent_id))
        if not agent.get("is_published"):
            versions = self._all(partial(self.sdk.agent.list_versions, agent_id))
            if published := [item["version"] for item in versions if item["is_published"]]:
                agent = self.sender.read(lambda: self.sdk.agent.retrieve(agent_id, version=max(published)))
        llm = self.sender.read(partial(self.sdk.llm.retrieve, **named)) if (named := _llm_of(agent)) else {}
        settings = self.settings_in(agent) | {PROMPT: llm.get(PROMPT)}
        edited_ms = max(part["last_modification_timestamp"] for part in (agent, llm) if part)
        edited_at = datetime.fromtimestamp(edited_ms / 1000, UTC)
        return LiveAgent(agent_id, str(agent["version"]), edited_at, agent | {"llm": llm}, settings)

    def change_agent(self, live: LiveAgent, changes: Changes) -> None:
        parts, agents = self._parts(live, changes), self.sdk.agent
        if not live.document.get("is_published"):
            return self._edit(live.document, parts, changes)
        draft = self.sender.write(lambda: agents.create_version(live.id, base_version=live.document["version"]))
        try:
            self._edit(draft, parts, changes)
            note = "Applied from Voice Lab"
            self.sender.write(lambda: agents.publish(live.id, version=draft["version"], version_description=note))
        except PlatformFault:
            with suppress(PlatformFault):
                # The answer to publishing may have been lost, and then callers already have this version.
                if self.live_agent(live.id).version != str(draft["version"]):
                    self.sender.write(lambda: agents.delete_version(live.id, version=draft["version"]))
            raise
        return None

    def _edit(self, draft: Document, parts: Document, changes: Changes) -> None:
        if parts:
            update = partial(self.sdk.agent.update, draft["agent_id"], version=draft["version"], extra_body=parts)
            self.sender.write(update)
        if PROMPT in changes:
            self.sender.write(partial(self.sdk.llm.update, **_llm_of(draft), general_prompt=changes[PROMPT]))

    def prepare_call(
        self, live: LiveAgent, changes: Changes, variables: Mapping[str, str], afterwards: ExitStack
    ) -> PreparedCall:
        override = self._parts(live, changes)
        if PROMPT in changes:
            # No override carries a prompt, but one may name another LLM: a copy that lasts for this call.
            kept = {name: value for name, value in live.document["llm"].items() if name not in SET_BY_RETELL}
            kept[VARIABLES] = (kept.get(VARIABLES) or {}) | {COPY_MARK: variables[base.TEST_CALL_MARK]}
            # First, since the copy may be made although the answer is lost.
            afterwards.callback(self.remove_leftovers, live.id, variables[base.TEST_CALL_MARK])
            copy = self.sender.write(lambda: self.sdk.llm.create(extra_body=kept | {PROMPT: changes[PROMPT]}))
            afterwards.callback(self._delete_llm, copy["llm_id"])
            override["response_engine"] = {"type": "retell-llm", "llm_id": copy["llm_id"]}
        register = partial(
            self.sdk.call.register_phone_call,
            agent_id=live.id,
            agent_version=live.document["version"],
            direction="inbound",
            metadata={base.TEST_CALL_MARK: variables[base.TEST_CALL_MARK]},
            retell_llm_dynamic_variables=dict(variables),
            extra_body={"agent_override": {"agent": override}} if override else None,
        )
        call_id = self.sender.write(register)["call_id"]
        if not base.is_id(call_id):
            raise self.unexpected()
        # Retell does not repeat an override, so only the call's behaviour can show that it took effect.
        unchanged = {name: value for name, value in live.settings.items() if name not in changes}
        return PreparedCall(call_id, unchanged, call_id)

    def remove_leftovers(self, agent_id: str, call_id: str) -> None:
        for llm in list(self._all(self.sdk.llm.list)):
            made_for = at_path(llm, f"{VARIABLES}.{COPY_MARK}")
            is_over = made_for == call_id or base.must_be_over(llm["last_modification_timestamp"] / 1000)
            if made_for and is_over and not llm.get("is_published"):
                self._delete_llm(llm["llm_id"])

    def _delete_llm(self, llm_id: str) -> None:
        # Another call's tidying may have come first.
        with suppress(NotOnPlatform):
            self.sender.read(lambda: self.sdk.llm.delete(llm_id))

    def _parts(self, live: LiveAgent, changes: Changes) -> Document:
        if PROMPT in changes and not live.document["llm"]:
            raise PlatformFault("This agent runs a conversation flow or your own LLM, so it has no prompt to change.")
        # Retell takes no null for these, so one is unset by writing its default.
        written = {
            name: RETELL.setting(name).default if value is None else value
            for name, value in changes.items()
            if name != PROMPT
        }
        parts = changed_parts(live.document, written)
        return {name: None if part == {} else part for name, part in parts.items()}

    @classmethod
    def is_genuine(cls, headers: Mapping[str, str], body: bytes, secret: str) -> bool:
        signed = re.fullmatch(r"v=([0-9]+),d=(\w+)", headers.get("x-retell-signature", ""))
        return bool(signed and is_signed(secret, body + signed[1].encode(), signed[2], signed[1], WEBHOOK_VALID_FOR_S))


def _llm_of(agent: Document) -> dict[str, Any]:
    """The arguments that name its LLM; none if Retell does not hold its prompt."""
    engine = agent["response_engine"]
    if engine["type"] != "retell-llm":
        return {}
    return {"llm_id": engine["llm_id"]} | ({} if engine.get("version") is None else {"version": int(engine["version"])})
