"""ElevenLabs: a PATCH or a branch is merged into the agent, and its socket speaks JSON at the agent's own rates."""

import json
import time
from base64 import b64decode, b64encode

from aiohttp import web
from elevenlabs import types
from elevenlabs.client import ElevenLabs
from elevenlabs.conversational_ai.agents.branches.client import BranchesClient
from elevenlabs.conversational_ai.agents.client import AgentsClient

from tests.support.hosted.base import (
    AGENT_ID,
    AGENT_NAME,
    LONG_AGO_S,
    MODEL_MS,
    PROMPT,
    WEBHOOK_SECRET,
    HostedEnd,
    merged,
    signature,
)
from tests.support.hosted.conforming import Nonconforming, check, check_arguments
from voicelab.audio.pcm import RATE_HZ, from_pcm16, to_pcm16
from voicelab.audio.resampling import Resampler

AGENTS, CALLS = "/v1/convai/agents", "/v1/convai/conversations"


class ElevenLabsEnd(HostedEnd):
    platform, version = "elevenlabs", "version-1"
    wait_setting, quick, usual = "conversation_config.turn.turn_eagerness", "eager", "patient"

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.agent = {
            "agent_id": AGENT_ID,
            "name": AGENT_NAME,
            "version_id": self.version,
            "branch_id": "main",
            "metadata": {"created_at_unix_secs": LONG_AGO_S, "updated_at_unix_secs": LONG_AGO_S},
            "conversation_config": {
                "turn": {"turn_eagerness": self.usual, "turn_timeout": 9},
                "agent": {"first_message": "Hello.", "prompt": {"prompt": PROMPT, "tool_ids": ["book"]}},
            },
        }
        self.branches, self._configs, self.pongs = {}, {}, []

    @property
    def leftovers(self):
        return [branch["name"] for branch in self.branches.values() if not branch["is_archived"]]

    def routes(self):
        return [
            ("GET", AGENTS, self.list_agents),
            ("GET", AGENTS + "/{id}", self.get_agent),
            ("PATCH", AGENTS + "/{id}", self.update_agent),
            ("GET", AGENTS + "/{id}/branches", self.list_branches),
            ("POST", AGENTS + "/{id}/branches", self.create_branch),
            ("PATCH", AGENTS + "/{id}/branches/{branch}", self.update_branch),
            ("GET", CALLS, self.list_calls),
            ("GET", CALLS + "/{id}", self.get_call),
            ("GET", CALLS + "/{id}/audio", self.get_audio),
            ("GET", "/v1/convai/conversation/get-signed-url", self.create_call),
        ]

    def key_of(self, request):
        return request.headers.get("xi-api-key")

    def settings(self, agent=None):
        rest = json.loads(json.dumps((agent or self.agent)["conversation_config"]))
        return rest["turn"].pop("turn_eagerness"), rest["agent"]["prompt"].pop("prompt"), rest

    def edit(self, wait=None):
        change = {"turn_eagerness": wait} if wait else {"turn_timeout": 4}
        self.update_agent({"conversation_config": {"turn": change}}, {}, AGENT_ID)

    def list_agents(self, body, query):
        access = {"is_creator": True, "creator_name": "", "creator_email": "", "role": "admin"}
        item = {"agent_id": AGENT_ID, "name": AGENT_NAME, "voice_id": "anna", "tags": [], "access_info": access}
        check(page := {"agents": [item | self.agent["metadata"]], "has_more": False}, types.GetAgentsPageResponseModel)
        return page

    def get_agent(self, body, query, id):
        agent = self.found({AGENT_ID: self.agent}, id)
        agent = self.found({"main": agent} | self._configs, query.get("branch_id", "main"))
        check(agent, types.GetAgentResponseModel)
        return agent

    def update_agent(self, body, query, id):
        check_arguments(body, AgentsClient.update)
        stamps = {
            "version_id": f"version-{next(self._numbers) + 1}",
            "metadata": {"updated_at_unix_secs": int(time.time())},
        }
        self.agent = merged(
            self.get_agent({}, query, id), {"conversation_config": body["conversation_config"]} | stamps
        )
        return self.agent

    def list_branches(self, body, query, id):
        page = {"results": [branch for branch in self.branches.values() if not branch["is_archived"]]}
        check(page, types.ListResponseAgentBranchSummary)
        return page

    def create_branch(self, body, query, id):
        check_arguments(body, BranchesClient.create)
        check(body["conversation_config"], types.ConversationalConfig)
        taken = [branch["name"] for branch in self.branches.values()]
        if body["name"] in taken or body["parent_version_id"] != self.agent["version_id"]:
            raise Nonconforming("The name is taken, or there is no such version.")
        branch_id, now_s = f"branch-{next(self._numbers)}", int(time.time())
        self._configs[branch_id] = merged(self.agent, {"conversation_config": body["conversation_config"]})
        self.branches[branch_id] = {name: body[name] for name in ("name", "description")}
        self.branches[branch_id] |= {"id": branch_id, "agent_id": id, "is_archived": False}
        self.branches[branch_id] |= {"created_at": now_s, "last_committed_at": now_s}
        return {"created_branch_id": branch_id, "created_version_id": f"{branch_id}-1"}

    def update_branch(self, body, query, id, branch):
        check_arguments(body, BranchesClient.update)
        self.found(self.branches, branch).update(body)
        return self.branches[branch]

    def list_calls(self, body, query):
        if int(query["page_size"]) > 100:
            raise Nonconforming("page_size must be at most 100")
        since, until = int(query["call_start_after_unix"]), int(query["call_start_before_unix"])
        calls = [call for call in self.calls.values() if since < call.started_s < until]
        calls = sorted(calls if query.get("agent_id", AGENT_ID) == AGENT_ID else [], key=lambda call: -call.started_s)
        calls, cursor = self.page_of(calls, query.get("cursor"), int(query["page_size"]))
        counts = {"call_duration_secs": 1, "message_count": 2, "call_successful": "unknown"}
        items = [self._summary(call) | counts | {"start_time_unix_secs": int(call.started_s)} for call in calls]
        page = {"conversations": items, "has_more": bool(cursor), "next_cursor": cursor}
        check(page, types.GetConversationsPageResponseModel)
        return page

    def _summary(self, call):
        return {
            "conversation_id": call.id,
            "agent_id": AGENT_ID,
            "agent_name": AGENT_NAME,
            "version_id": self.version,
            "status": "done" if call.is_finished else "processing",
            "tag_ids": ["campaign=spring"],
        }

    def get_call(self, body, query, id):
        document = self._summary(call := self.found(self.calls, id))
        document |= dict.fromkeys(("has_audio", "has_user_audio", "has_response_audio"), call.audio is not None)
        document |= {
            "has_auxiliary_audio": False,
            "metadata": {"start_time_unix_secs": int(call.started_s), "call_duration_secs": 1},
            "conversation_initiation_client_data": {"dynamic_variables": call.variables},
            "transcript": [
                {"role": "user" if by_caller else "agent", "message": text, "time_in_call_secs": int(at_s)}
                for by_caller, at_s, _, text in call.lines
            ],
        }
        delays_ms = {"convai_ttf_audio_since_silence": call.wait_ms, "convai_llm_service_ttfb": MODEL_MS}
        for entry in document["transcript"] if call.wait_ms else ():
            metrics = {name: {"elapsed_time": ms / 1000} for name, ms in delays_ms.items()}
            entry["conversation_turn_metrics"] = {"metrics": metrics}
        check(document, types.GetConversationResponseModel)
        return document

    def get_audio(self, body, query, id):
        return web.Response(body=self.audio_of(self.found(self.calls, id)))

    def webhook(self, call, *, secret=WEBHOOK_SECRET, ago_s=0):
        event = {"type": "post_call_transcription", "data": self.get_call({}, {}, call.id)}
        if self._by_chance(0.5):
            audio = b64encode(self.audio_of(call)).decode()
            event = {"type": "post_call_audio", "data": {"conversation_id": call.id, "full_audio": audio}}
        body, sent_at = json.dumps(event), round(time.time() - ago_s)
        header = f"t={sent_at},v0={signature(secret, f'{sent_at}.{body}'.encode())}"
        if not ago_s and not self.asked["webhook"]:
            self.asked["webhook"] += 1
            ElevenLabs(api_key="unused", base_url=self.address).webhooks.construct_event(body, header, secret)
        return body.encode(), {"ElevenLabs-Signature": header}

    def create_call(self, body, query):
        self.call_settings = self.settings(self.get_agent({}, query, query["agent_id"]))
        return {"signed_url": self.socket_link()}

    def answers_to(self, text):
        match json.loads(text):
            case {"type": "conversation_initiation_client_data", **given}:
                check(given, types.ConversationInitiationClientDataRequestInput)
                self.variables, self._resampler = given["dynamic_variables"], Resampler(RATE_HZ, 24_000)
                output = "opus_48000" if self.failure == "wrong_codec" else "pcm_24000"
                formats = {"agent_output_audio_format": output, "user_input_audio_format": "pcm_16000"}
                yield _event("conversation_initiation_metadata", conversation_id=self.add_test_call().id, **formats)
                yield _event("ping", event_id=1)
                # Audio from before an interruption may still follow it, and must not be played.
                yield _event("interruption", event_id=2)
                yield _event("audio", event_id=2, audio_base_64=b64encode(b"\xff\x7f" * 48_000).decode())
            case {"type": "pong", "event_id": event_id}:
                self.pongs.append(event_id)
            case {"user_audio_chunk": chunk}:
                if (reply := self.reply_to(from_pcm16(b64decode(chunk)))).any():
                    pcm = to_pcm16(self._resampler.convert(reply))
                    yield _event("audio", event_id=3, audio_base_64=b64encode(pcm).decode())
            case unknown:
                raise Nonconforming(f"ElevenLabs takes no such message: {unknown}")


def _event(kind, **fields):
    return json.dumps({"type": kind, f"{kind}_event": fields})
