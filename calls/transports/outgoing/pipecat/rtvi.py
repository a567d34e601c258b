"""RTVI, by which a Pipecat bot tells its client what it is doing. No I/O.

The messages carry no times, so each is stamped as it arrives. They do not say when the caller's last word ended, which
is read from the audio that was sent.
"""

import json
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any
from uuid import uuid4

from calls.record.events import AgentSaid, CallerSaid, Event, Notice, ReplyTimed, TalkedOver, WaitStage
from calls.transports.outgoing.base import Clear, Dial
from calls.transports.outgoing.reports import REPORT_KINDS, opening, read_report
from voicelab.audio.pcm import FRAME_S, Audio, level_db, seconds

LABEL = "rtvi-ai"
VERSION = "2.0.0"
REMEMBERED_S = 30
OVER_NOISE_DB = 10
UNDER_PEAK_DB = 30
# A turn that ends this soon after its transcript was waiting for it.
AT_ONCE_S = 0.03
# The stage that each message ends.
STAGE_ENDS = {
    "bot-llm-text": WaitStage.FIRST_TOKEN,
    "bot-tts-started": WaitStage.FIRST_CLAUSE,
    "bot-started-speaking": WaitStage.SPEECH,
}


def _message(kind: str, data: Mapping[str, Any]) -> str:
    return json.dumps({"label": LABEL, "type": kind, "id": uuid4().hex[:8], "data": data})


def first_messages(dial: Dial) -> list[str]:
    """Some bots greet only once the client is ready, so the settings go first."""
    return [
        _message("client-message", {"t": "voicelab", "d": {**dial.secrets.parameters, **opening(dial)}}),
        _message("client-ready", {"version": VERSION, "about": {"library": "voicelab"}}),
    ]


def key_message(digit: str) -> str:
    return _message("dtmf", {"buttons": [digit]})


class RtviReader:
    def __init__(self) -> None:
        self._levels_db: deque[tuple[float, float]] = deque(maxlen=round(REMEMBERED_S / FRAME_S))
        self._sent_s = self._turn_s = self._transcribed_s = 0.0
        self._heard: list[str] = []
        self._said: list[str] = []
        self._speaking_since_s: float | None = None
        self._caller_end_s: float | None = None
        self._ends_s: dict[WaitStage, float] = {}
        # The plug-in sees more, and two accounts would say everything twice.
        self._bot_reports = False

    def caller_sent(self, audio: Audio) -> None:
        self._sent_s += seconds(audio)
        self._levels_db.append((self._sent_s, level_db(audio)))

    def read(self, message: Mapping[str, Any], now_s: float) -> Iterator[Event | Clear]:
        if message.get("event") in REPORT_KINDS:
            for event in read_report(message, now_s):
                self._bot_reports |= message["event"] == "voicelab" and not isinstance(event, Notice)
                self._bot_reports |= message.get("platform") == "pipecat"
                yield event
        elif message.get("label") == LABEL and isinstance(kind := message.get("type"), str):
            data = given if isinstance(given := message.get("data"), dict) else {}
            if kind == "bot-interrupted":
                yield Clear()
            if kind == "error":
                yield Notice(at_s=now_s, text=f"The bot reported an error: {str(data.get('error'))[:300]}")
            elif not self._bot_reports:
                yield from self._events(kind, data, now_s)

    def _events(self, kind: str, data: Mapping[str, Any], now_s: float) -> Iterator[Event]:
        if self._ends_s and kind in STAGE_ENDS:
            self._ends_s.setdefault(STAGE_ENDS[kind], now_s)
        match kind:
            case "user-started-speaking":
                self._turn_s, self._ends_s = self._sound_began_s(now_s), {}
            case "user-transcription" if data.get("final"):
                self._heard.append(str(data.get("text", "")).strip())
                self._transcribed_s = now_s
            case "user-stopped-speaking":
                yield from self._end_turn(now_s)
            case "llm-function-call-stopped" if self._ends_s:
                self._ends_s.pop(WaitStage.FIRST_TOKEN, None)
                self._ends_s[WaitStage.TOOL] = now_s
            case "bot-tts-text":
                self._said.append(str(data.get("text", "")).strip())
            case "bot-started-speaking":
                self._speaking_since_s = now_s
                yield from self._time_reply(now_s)
            case "bot-interrupted" if self._speaking_since_s is not None:
                yield TalkedOver(at_s=self._sound_began_s(now_s), stop_s=now_s)
                yield from self._end_reply(now_s, cut_off=True)
            case "bot-stopped-speaking":
                yield from self._end_reply(now_s, cut_off=False)

    def _end_turn(self, now_s: float) -> Iterator[Event]:
        self._caller_end_s = max(self._sounds_s(), default=None)
        if text := " ".join(self._heard).strip():
            yield CallerSaid(at_s=min(self._turn_s, self._caller_end_s or now_s), end_s=self._caller_end_s, text=text)
        self._heard = []
        waited_for_words = now_s - self._transcribed_s <= AT_ONCE_S
        self._ends_s = {WaitStage.TRANSCRIPTION if waited_for_words else WaitStage.END_SILENCE: now_s}

    def _time_reply(self, now_s: float) -> Iterator[Event]:
        if self._ends_s and self._caller_end_s is not None:
            stages_ms, from_s = {}, self._caller_end_s
            for stage, end_s in self._ends_s.items():
                stages_ms[stage], from_s = max(0.0, round(1000 * (end_s - from_s), 1)), max(from_s, end_s)
            yield ReplyTimed(at_s=now_s, caller_end_s=self._caller_end_s, stages_ms=stages_ms)
        self._ends_s = {}

    def _end_reply(self, now_s: float, *, cut_off: bool) -> Iterator[Event]:
        if self._speaking_since_s is not None and (text := " ".join(self._said).strip()):
            yield AgentSaid(at_s=self._speaking_since_s, end_s=now_s, text=text, cut_off=cut_off)
        self._speaking_since_s, self._said = None, []

    def _sounds_s(self) -> list[float]:
        levels_db = sorted(level for _, level in self._levels_db) or [0.0]
        least_db = max(levels_db[len(levels_db) // 5] + OVER_NOISE_DB, levels_db[-1] - UNDER_PEAK_DB)
        return [round(end_s, 3) for end_s, level in self._levels_db if level > least_db]

    def _sound_began_s(self, now_s: float) -> float:
        """A bot notices speech well within a second."""
        return max(0.0, next((end_s for end_s in self._sounds_s() if end_s > now_s - 1), now_s) - FRAME_S)
