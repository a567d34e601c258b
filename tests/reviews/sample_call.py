"""One short recorded call with known timings, and its export from each platform."""

import io

import numpy as np
import soundfile

from tests.reviews.audio import Recording, speech
from voicelab.audio.pcm import RATE_HZ, samples, seconds
from voicelab.modelserver.catalog import CALLER_VOICE

RATE = RATE_HZ
LENGTH_S = 20
CALLER_ENDS_S = (3.0, 9.0)
WAITS_S = (3.0, 4.5)
BACKCHANNEL_S = 14.2
QUESTIONS = ("When do you open?", "Is there any parking?")
ANSWERS = ("We open at nine.", "Yes there is a large car park behind the shop and it is always free to use.")
EPOCH_S = 1_790_000_000


def tracks():
    """Two questions, both answered late, and an "okay" that the second answer talks through."""
    call = Recording()
    for end_s, wait_s, question, answer in zip(CALLER_ENDS_S, WAITS_S, QUESTIONS, ANSWERS, strict=True):
        call.caller_says(question, end_s - seconds(speech(question, CALLER_VOICE)))
        call.voice_says(answer, end_s + wait_s)
    call.caller_says("Okay.", BACKCHANNEL_S)
    return np.pad(call.tracks, ((0, samples(LENGTH_S) - len(call.tracks)), (0, 0)))


def wav(audio=None):
    file = io.BytesIO()
    soundfile.write(file, tracks() if audio is None else audio, RATE, "PCM_16", format="WAV")
    return file.getvalue()


def _lines():
    for end_s, wait_s, question, answer in zip(CALLER_ENDS_S, WAITS_S, QUESTIONS, ANSWERS, strict=True):
        yield True, end_s - 1.1, end_s, question, None
        yield False, end_s + wait_s, end_s + wait_s + len(answer) / 16, answer, wait_s - 0.3


def vapi():
    messages = [
        {
            "role": "user" if by_caller else "bot",
            "message": text,
            "time": 1000 * (EPOCH_S + at_s),
            "endTime": 1000 * (EPOCH_S + end_s),
            "secondsFromStart": at_s,
            "duration": 1000 * (end_s - at_s),
        }
        for by_caller, at_s, end_s, text, _ in _lines()
    ]
    system = {"role": "system", "message": "Be brief.", "time": 1000 * EPOCH_S, "secondsFromStart": 0}
    latencies = [
        {
            "turnLatency": total,
            "endpointingLatency": total - 900,
            "transcriberLatency": 100,
            "modelLatency": 500,
            "voiceLatency": 300,
        }
        for total in (2700, 4200)
    ]
    return {
        "id": "0199c0de-vapi-call",
        "assistant": {"startSpeakingPlan": {"waitSeconds": 2}},
        "artifact": {"messages": [system, *messages], "performanceMetrics": {"turnLatencies": latencies}},
    }


def retell():
    utterances = [
        {
            "role": "user" if by_caller else "agent",
            "content": text,
            "words": [{"word": text, "start": at_s, "end": end_s}],
        }
        for by_caller, at_s, end_s, text, _ in _lines()
    ]
    latency = {"e2e": {"values": [2700, 4200]}, "llm": {"values": [500, 500]}, "tts": {"values": [250, 300, 300]}}
    return {
        "call_id": "call_retell_0001",
        "transcript": "User: ...",
        "transcript_object": utterances,
        "latency": latency,
    }


def elevenlabs():
    metrics = {"convai_llm_service_ttfb": {"elapsed_time": 0.5}, "convai_tts_service_ttfb": {"elapsed_time": 0.3}}
    transcript = [
        {
            "role": "user" if by_caller else "agent",
            "message": text,
            "time_in_call_secs": int(at_s),
            "tool_calls": None,
            # The first answer has the `metrics` level, and the second lacks it.
            "conversation_turn_metrics": None if by_caller else {"metrics": metrics} if at_s < 10 else metrics,
        }
        for by_caller, at_s, _, text, _ in _lines()
    ]
    return {"conversation_id": "conv_eleven_0001", "transcript": transcript}


def livekit():
    items = [
        {
            "type": "message",
            "role": "user" if by_caller else "assistant",
            "content": [text],
            "created_at": EPOCH_S + end_s,
            "metrics": {"started_speaking_at": EPOCH_S + at_s, "stopped_speaking_at": EPOCH_S + end_s}
            | (
                {"end_of_turn_delay": 1.9, "transcription_delay": 0.2}
                if by_caller
                else {"e2e_latency": latency_s, "llm_node_ttft": 0.5, "tts_node_ttfb": 0.3}
            ),
        }
        for by_caller, at_s, end_s, text, latency_s in _lines()
    ]
    return {
        "job_id": "AJ_livekit_0001",
        "options": {"allow_interruptions": True, "min_endpointing_delay": 1.9, "min_interruption_duration": 0.5},
        "audio_recording_started_at": EPOCH_S,
        "chat_history": {"items": [{"type": "agent_handoff", "created_at": EPOCH_S}, *items]},
    }


PLATFORMS = ("vapi", "retell", "elevenlabs", "livekit")


def in_full(platform):
    """With its start, its outcome, and a tool that is called at 10 s and fails at 12 s."""
    name, given, error, summary = (
        "find_parking",
        '{"near": "shop"}',
        "No result returned.",
        "They asked about <b>parking.",
    )
    export = globals()[platform]()
    if platform == "vapi":
        used = {"id": "t1", "type": "function", "function": {"name": name, "arguments": given}}
        export["artifact"]["messages"][4:4] = [
            {"role": "tool_calls", "message": "", "toolCalls": [used], "secondsFromStart": 10},
            {"role": "tool_call_result", "toolCallId": "t1", "name": name, "result": error, "secondsFromStart": 12},
        ]
        outcome = {"endedReason": "customer-ended-call", "analysis": {"summary": summary, "successEvaluation": False}}
        return export | outcome | {"startedAt": "2026-09-21T14:13:20.000Z"}
    if platform == "retell":
        steps = list(export["transcript_object"])
        steps[3:3] = [
            {"role": "tool_call_invocation", "tool_call_id": "t1", "name": name, "arguments": given, "time_sec": 10},
            {"role": "tool_call_result", "tool_call_id": "t1", "content": error, "successful": False, "time_sec": 12},
        ]
        outcome = {"disconnection_reason": "user_hangup", "call_analysis": {"call_successful": False}}
        return export | outcome | {"transcript_with_tool_calls": steps, "start_timestamp": 1000 * EPOCH_S}
    if platform == "elevenlabs":
        used = {"request_id": "t1", "tool_name": name}
        result = used | {"result_value": error, "is_error": True, "tool_latency_secs": 2}
        export["transcript"][3:3] = [
            {"role": "agent", "time_in_call_secs": 10, "tool_calls": [used | {"params_as_json": given}]},
            {"role": "agent", "time_in_call_secs": 12, "tool_results": [result]},
        ]
        metadata = {"start_time_unix_secs": EPOCH_S, "termination_reason": "Client disconnected"}
        return export | {"metadata": metadata, "analysis": {"call_successful": "failure"}}
    used = {"call_id": "t1", "name": name}
    export["chat_history"]["items"][4:4] = [
        used | {"type": "function_call", "arguments": given, "created_at": EPOCH_S + 10},
        used | {"type": "function_call_output", "output": error, "is_error": True, "created_at": EPOCH_S + 12},
    ]
    return export | {"events": [{"type": "close", "reason": "participant_disconnected"}]}
