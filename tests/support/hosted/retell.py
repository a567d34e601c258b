"""Retell: a published version cannot be edited, the prompt is in an LLM, and a registered call is dialled over SIP."""

import json
import time
from contextlib import asynccontextmanager
from copy import deepcopy

from aiohttp import web
from retell import types
from retell.lib.webhook_auth import symmetric

from tests.support.far_ends.base import SECRET
from tests.support.far_ends.sip import SipOverTcpEnd
from tests.support.hosted.base import AGENT_ID, AGENT_NAME, LONG_AGO_S, MODEL_MS, PROMPT, HostedEnd
from tests.support.hosted.conforming import Nonconforming, check

STAMPS = ("version", "is_published", "last_modification_timestamp", "llm_id", "response_engine", "base_version")


class RetellEnd(HostedEnd, SipOverTcpEnd):
    platform, version = "retell", "0"
    wait_setting, quick, usual = "responsiveness", 0.9, 0.3
    takes_keys = True
    hang_up, drop = SipOverTcpEnd.hang_up, SipOverTcpEnd.drop

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        stamps = {"version": 0, "is_published": True, "last_modification_timestamp": 1000 * LONG_AGO_S}
        engine = {"type": "retell-llm", "llm_id": "llm", "version": 0}
        agent = {"agent_id": AGENT_ID, "agent_name": AGENT_NAME, "voice_id": "anna", "language": "en-US"}
        self.versions = {0: agent | stamps | {"response_engine": engine, "responsiveness": self.usual, "volume": 1.2}}
        self.llms = {("llm", 0): stamps | {"llm_id": "llm", "general_prompt": PROMPT, "begin_message": "Hello."}}
        self._registered = set()

    @property
    def secrets(self):
        return super().secrets | {"sip_server": self._sip_server}

    @property
    def leftovers(self):
        drafts = [version for version, agent in self.versions.items() if not agent["is_published"]]
        return drafts + [llm_id for llm_id, _ in self.llms if llm_id != "llm"]

    @asynccontextmanager
    async def serving(self, tls=None):
        async with SipOverTcpEnd.serving(self) as sip_address, super().serving(tls) as address:
            self._sip_server = sip_address.partition("@")[2].partition(";")[0]
            yield address

    def routes(self):
        return [
            ("POST", "/v2/list-agents", self.list_agents),
            ("GET", "/get-agent/{id}", self.get_agent),
            ("PATCH", "/update-agent/{id}", self.update_agent),
            ("GET", "/list-agent-versions/{id}", self.list_versions),
            ("POST", "/create-agent-version/{id}", self.create_version),
            ("DELETE", "/delete-agent-version/{id}", self.delete_version),
            ("POST", "/publish-agent-version/{id}", self.publish),
            ("GET", "/get-retell-llm/{id}", self.get_llm),
            ("PATCH", "/update-retell-llm/{id}", self.update_llm),
            ("GET", "/v2/list-retell-llms", self.list_llms),
            ("POST", "/create-retell-llm", self.create_llm),
            ("DELETE", "/delete-retell-llm/{id}", self.delete_llm),
            ("POST", "/v3/list-calls", self.list_calls),
            ("GET", "/v2/get-call/{id}", self.get_call),
            ("POST", "/v2/register-phone-call", self.create_call),
        ]

    def key_of(self, request):
        return request.headers.get("Authorization", "").removeprefix("Bearer ")

    @property
    def agent(self):
        return self.versions[max(version for version, agent in self.versions.items() if agent["is_published"])]

    def settings(self, agent=None):
        agent = agent or self.agent
        llm = self.llms[agent["response_engine"]["llm_id"], agent["response_engine"].get("version", 0)]
        rest = {
            name: value for name, value in (agent | llm).items() if name not in (*STAMPS, "default_dynamic_variables")
        }
        return rest.pop("responsiveness"), rest.pop("general_prompt"), rest

    def edit(self, wait=None):
        draft = self.create_version({"base_version": self.agent["version"]}, {}, AGENT_ID)
        draft |= {"responsiveness": wait} if wait else {"voice_speed": 1.1}
        self.publish({"version": draft["version"]}, {}, AGENT_ID)

    def list_agents(self, body, query):
        item = {"agent_id": AGENT_ID, "agent_name": AGENT_NAME, "channel": "voice", "is_suspended": False}
        page = {"has_more": False, "items": [item | {"tags": {}, "user_modified_timestamp": 1}]}
        check(page, types.AgentListResponse)
        return page

    def get_agent(self, body, query, id):
        versions = self.found({AGENT_ID: self.versions}, id)
        check(agent := self.found(versions, int(query.get("version", max(versions)))), types.AgentResponse)
        return agent

    def update_agent(self, body, query, id):
        check(body, types.AgentUpdateParams)
        return self._edited(self.get_agent(body, query, id), body)

    def _edited(self, draft, body):
        if draft["is_published"]:
            raise Nonconforming("A published version cannot be updated.")
        draft |= body | {"last_modification_timestamp": round(1000 * time.time())}
        return draft

    def list_versions(self, body, query, id):
        items = [{name: agent[name] for name in STAMPS[:3]} for agent in self.versions.values()]
        check(page := {"has_more": False, "items": items}, types.AgentListVersionsResponse)
        return page

    def create_version(self, body, query, id):
        check(body, types.AgentCreateVersionParams)
        fresh = {"version": (version := max(self.versions) + 1), "is_published": False}
        self.llms["llm", version] = self.llms["llm", body["base_version"]] | fresh
        self.versions[version] = deepcopy(self.found(self.versions, body["base_version"])) | fresh
        self.versions[version]["response_engine"]["version"] = version
        return self.versions[version]

    def delete_version(self, body, query, id):
        del self.versions[int(query["version"])], self.llms["llm", int(query["version"])]
        return web.Response(status=204)

    def publish(self, body, query, id):
        check(body, types.AgentPublishParams)
        for part in (self.versions[body["version"]], self.llms["llm", body["version"]]):
            self._edited(part, {"is_published": True})
        return web.Response(status=200)

    def get_llm(self, body, query, id):
        check(llm := self.found(self.llms, (id, int(query["version"]))), types.LlmResponse)
        return llm

    def update_llm(self, body, query, id):
        check(body, types.LlmUpdateParams)
        return self._edited(self.get_llm(body, query, id), body)

    def create_llm(self, body, query):
        check(body, types.LlmCreateParams)
        llm_id = f"llm-{next(self._numbers)}"
        self.llms[llm_id, 0] = body | {"llm_id": llm_id, "last_modification_timestamp": round(1000 * time.time())}
        return self.llms[llm_id, 0]

    def list_llms(self, body, query):
        check(page := {"has_more": False, "items": list(self.llms.values())}, types.LlmListResponse)
        return page

    def delete_llm(self, body, query, id):
        self.found(self.llms, (id, 0))
        del self.llms[id, 0]
        return web.Response(status=204)

    def list_calls(self, body, query):
        check(body, types.CallListParams)
        since, until = body["filter_criteria"]["start_timestamp"]["value"]
        calls = [call for call in self.calls.values() if since <= 1000 * call.started_s <= until]
        calls = calls if body["filter_criteria"].get("agent") in (None, [{"agent_id": AGENT_ID}]) else []
        calls.sort(key=lambda call: call.started_s, reverse=body.get("sort_order") != "ascending")
        calls, cursor = self.page_of(calls, body.get("pagination_key"), body["limit"])
        page = {"items": list(map(self._summary, calls)), "has_more": bool(cursor), "pagination_key": cursor}
        check(page, types.CallListResponse)
        return page

    def _summary(self, call):
        return {
            "call_id": call.id,
            "call_type": "phone_call",
            "direction": "inbound",
            "from_number": "+14155550100",
            "to_number": "+14155550101",
            "agent_id": AGENT_ID,
            "agent_name": AGENT_NAME,
            "agent_version": 0,
            "call_status": "ended" if call.is_finished else "ongoing",
            "start_timestamp": round(1000 * call.started_s),
            "metadata": {"campaign": "spring"} | call.variables,
        }

    def get_call(self, body, query, id):
        document = self._summary(call := self.found(self.calls, id))
        if call.is_finished:
            document["transcript_object"] = [
                {"role": "user" if by_caller else "agent", "content": text, "words": [{"start": at_s, "end": end_s}]}
                for by_caller, at_s, end_s, text in call.lines
            ]
            series = {"e2e": call.wait_ms, "llm": MODEL_MS}
            document["latency"] = {name: {"values": [ms] * call.timed_replies} for name, ms in series.items()}
            document["recording_multi_channel_url"] = None if call.audio is None else self.link_to(call)
        check(document, types.PhoneCallResponse)
        return document

    def webhook(self, call, *, secret=SECRET, ago_s=0):
        event = self.chaos.choice(["call_ended", "call_analyzed"]) if self.chaos else "call_ended"
        body = json.dumps({"event": event, "call": self.get_call({}, {}, call.id)})
        return body.encode(), {
            "X-Retell-Signature": symmetric["sign"](body, secret, round(1000 * (time.time() - ago_s)))
        }

    def create_call(self, body, query):
        check(body, types.CallRegisterPhoneCallParams)
        agent = self.get_agent({}, {"version": body["agent_version"]}, body["agent_id"])
        self.call_settings = self.settings(agent | body.get("agent_override", {}).get("agent", {}))
        self.variables = body["metadata"]
        self._registered.add(call_id := self.add_test_call().id)
        return {"call_id": call_id, "call_status": "registered"}

    def is_authorised(self, invite):
        return invite.split()[1].removeprefix("sip:").partition("@")[0] in self._registered
