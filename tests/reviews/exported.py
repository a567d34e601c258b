"""Writes a short script down as a recording and as each platform's export of it."""

import json
from dataclasses import dataclass

from tests.reviews.audio import Recording
from tests.reviews.sample_call import EPOCH_S

ASKED = ("When do you open?", "Is there any parking?", "Can I pay by card?")
ANSWERS = (
    "We open at nine.",
    "There is a car park behind the shop.",
    "Every card is welcome here.",
    "Dogs may come in too.",
    "The lift is by the stairs.",
    "Lunch is served until three.",
)


@dataclass
class Line:
    by_caller: bool
    at_s: float
    end_s: float
    text: str


def exchanges(waits_s, *, filler=None, voice_early_s=0):
    """The recording and what was said when. From the second reply on, the agent is recorded `voice_early_s` early."""
    recording, lines, now_s = Recording(), [], 0.0
    for index, wait_s in enumerate(waits_s):
        question, answer, early_s = ASKED[index % len(ASKED)], ANSWERS[index], voice_early_s if index else 0
        asked_s = recording.caller_says(question, now_s + 0.7)
        lines.append(Line(True, now_s + 0.7, asked_s, question))
        if filler:
            recording.voice_says(filler, asked_s + 0.7)
        now_s = recording.voice_says(answer, asked_s + wait_s - early_s) + early_s
        lines.append(Line(False, asked_s + wait_s, now_s, answer))
    return recording, lines


def alternating(*texts):
    """The agent speaks first."""
    return [Line(index % 2 == 1, 5.0 * index, 5.0 * index + 4, text) for index, text in enumerate(texts)]


def as_vapi(lines, latencies=(), **fields):
    messages = [
        {
            "role": "user" if line.by_caller else "bot",
            "message": line.text,
            "secondsFromStart": line.at_s,
            "time": 1000 * (EPOCH_S + line.at_s),
            "endTime": 1000 * (EPOCH_S + line.end_s),
        }
        for line in lines
    ]
    return {"artifact": {"messages": messages, "performanceMetrics": {"turnLatencies": list(latencies)}}, **fields}


def as_livekit(lines, turn_ends_s=(), **options):
    delays_s = iter(turn_ends_s)
    items = [
        {
            "role": "user" if line.by_caller else "assistant",
            "content": [line.text],
            "created_at": EPOCH_S + line.end_s,
            "metrics": {"started_speaking_at": EPOCH_S + line.at_s, "stopped_speaking_at": EPOCH_S + line.end_s}
            | ({"end_of_turn_delay": next(delays_s, 0.5)} if line.by_caller else {"llm_node_ttft": 0.3}),
        }
        for line in lines
    ]
    return {"options": options, "audio_recording_started_at": EPOCH_S, "chat_history": {"items": items}}


def saved(folder, recording=None, export=None):
    """The file to review."""
    if export:
        (folder / "call.json").write_text(json.dumps(export))
    return str(recording.save(folder / "call.wav") if recording else folder / "call.json")
