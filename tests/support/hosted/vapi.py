"""Vapi: lists come newest first with no cursor, and a PATCH or an override replaces each top-level part whole."""

import json
import time
from datetime import UTC, datetime

from aiohttp import web
from vapi.assistants.client import AssistantsClient
from vapi.calls.client import CallsClient
from vapi.types.assistant import Assistant
from vapi.types.call import Call
from vapi.types.client_inbound_message import ClientInboundMessage
from vapi.types.server_message_end_of_call_report import ServerMessageEndOfCallReport

from tests.support.hosted.base import (
    AGENT_ID,
    AGENT_NAME,
    LONG_AGO_S,
    MODEL_MS,
    PROMPT,
    WEBHOOK_SECRET,
    HostedEnd,
    signature,
)
from tests.support.hosted.conforming import Nonconforming, check, check_arguments
from voicelab.audio.pcm import from_pcm16, to_pcm16


def moment(at_s):
    return datetime.fromtimestamp(at_s, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class VapiEnd(HostedEnd):
    platform, version = "vapi", "v1"
    wait_setting, quick, usual = "startSpeakingPlan.transcriptionEndpointingPlan.onNoPunctuationSeconds", 0.9, 2.5

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.agent = {
            "id": AGENT_ID,
            "orgId": "org",
            "createdAt": moment(LONG_AGO_S),
            "updatedAt": moment(LONG_AGO_S),
            "latestVersion": "v1",
            "name": AGENT_NAME,
            "model": {
                "provider": "openai",
                "model": "gpt-4o",
                "toolIds": ["book"],
                "messages": [{"role": "system", "content": PROMPT}, {"role": "assistant", "content": "Hello."}],
            },
            "startSpeakingPlan": {
                "waitSeconds": 0.6,
                "transcriptionEndpointingPlan": {"onNoPunctuationSeconds": self.usual, "onNumberSeconds": 0.7},
            },
        }

    def routes(self):
        return [
            ("GET", "/assistant", self.list_agents),
            ("GET", "/assistant/{id}", self.get_agent),
            ("PATCH", "/assistant/{id}", self.update_agent),
            ("GET", "/call", self.list_calls),
            ("POST", "/call", self.create_call),
            ("GET", "/call/{id}", self.get_call),
            ("GET", "/call/{id}/{kind:stereo|mono}-recording", self.get_audio),
        ]

    def key_of(self, request):
        return request.headers.get("Authorization", "").removeprefix("Bearer ")

    def settings(self, agent=None):
        """The wait, the prompt, and everything else."""
        rest = json.loads(json.dumps(agent or self.agent))
        del rest["updatedAt"], rest["latestVersion"]
        wait = rest["startSpeakingPlan"]["transcriptionEndpointingPlan"].pop("onNoPunctuationSeconds")
        return wait, rest["model"]["messages"][0].pop("content"), rest

    def edit(self, wait=None):
        plan = {**self.agent["startSpeakingPlan"], "transcriptionEndpointingPlan": {"onNoPunctuationSeconds": wait}}
        self.update_agent({"startSpeakingPlan": plan} if wait else {"firstMessage": "Edited."}, {}, AGENT_ID)

    def list_agents(self, body, query):
        return [self.get_agent(body, query, AGENT_ID)]

    def get_agent(self, body, query, id):
        check(self.found({AGENT_ID: self.agent}, id), Assistant)
        return self.agent

    def update_agent(self, body, query, id):
        check_arguments(body, AssistantsClient.update, camel=True)
        version = f"v{int(self.agent['latestVersion'][1:]) + 1}"
        self.agent = (
            self.get_agent(body, query, id) | body | {"updatedAt": moment(time.time()), "latestVersion": version}
        )
        return self.agent

    def list_calls(self, body, query):
        if int(query["limit"]) > 1000 or set(query) - {"limit", "assistantId", "createdAtGe", "createdAtLe"}:
            raise Nonconforming("The query has an unknown name, or too high a limit.")
        since, until = (datetime.fromisoformat(query[name]).timestamp() for name in ("createdAtGe", "createdAtLe"))
        calls = [call for call in self.calls.values() if since <= call.started_s <= until]
        calls = calls if query.get("assistantId", AGENT_ID) == AGENT_ID else []
        newest = sorted(calls, key=lambda call: -call.started_s)[: int(query["limit"])]
        return [self.get_call(body, query, call.id) for call in self.shuffled(newest)]

    def get_call(self, body, query, id):
        call = self.found(self.calls, id)
        messages = [
            {
                "role": "user" if by_caller else "bot",
                "message": text,
                "secondsFromStart": at_s,
                "time": 1000 * (call.started_s + at_s),
                "endTime": 1000 * (call.started_s + end_s),
            }
            for by_caller, at_s, end_s, text in call.lines
        ]
        messages += [
            {
                "role": "tool_calls",
                "message": "",
                "secondsFromStart": at_s,
                "time": 1000 * (call.started_s + at_s),
                "toolCalls": [{"id": name, "type": "function", "function": {"name": name, "arguments": "{}"}}],
            }
            for at_s, name in call.tools
        ]
        document = {
            "id": id,
            "orgId": "org",
            **dict.fromkeys(("createdAt", "updatedAt", "startedAt"), moment(call.started_s)),
            "assistantId": AGENT_ID,
            "assistantVersion": "v1",
            "assistantOverrides": {"metadata": {"campaign": "spring"}, "variableValues": call.variables},
            "status": "in-progress",
        }
        if call.is_finished:
            turn = {
                "turnLatency": call.wait_ms,
                "endpointingLatency": call.wait_ms - MODEL_MS,
                "modelLatency": MODEL_MS,
            }
            artifact = {"messages": messages, "performanceMetrics": {"turnLatencies": [turn] * call.timed_replies}}
            document |= {"status": "ended", "endedReason": "customer-ended-call", "artifact": artifact}
        check(document, Call)
        return document

    def get_audio(self, body, query, id, kind):
        self.audio_of(call := self.found(self.calls, id))
        return web.Response(status=302, headers={"Location": self.link_to(call)})

    def webhook(self, call, *, secret=WEBHOOK_SECRET, ago_s=0):
        whole = self.get_call({}, {}, call.id)
        report = {name: whole.pop(name) for name in ("endedReason", "artifact", "startedAt")}
        report |= {"type": "end-of-call-report", "call": whole, "analysis": {}}
        check(report, ServerMessageEndOfCallReport)
        body, sent_at = json.dumps({"message": report}).encode(), str(round(1000 * (time.time() - ago_s)))
        return body, {"X-Timestamp": sent_at, "X-Signature": signature(secret, f"{sent_at}.".encode() + body)}

    def create_call(self, body, query):
        check_arguments(body, CallsClient.create, camel=True)
        assert body["transport"]["audioFormat"] == {"format": "pcm_s16le", "container": "raw", "sampleRate": 16000}
        overrides = dict(body["assistantOverrides"])
        self.variables = overrides.pop("variableValues")
        self.call_settings = self.settings(self.get_agent({}, {}, body["assistantId"]) | overrides)
        transport = body["transport"] | {"websocketCallUrl": self.socket_link()}
        return body | {"id": self.add_test_call().id, "transport": transport}

    def answers_to(self, data):
        if isinstance(data, str):
            check({"message": json.loads(data)}, ClientInboundMessage)
        else:
            # Nothing says that a message ends on a whole sample.
            reply = to_pcm16(self.reply_to(from_pcm16(data)))
            yield from (reply[:101], reply[101:])
