"""The tables of calls and scenarios."""

from calls.models.agents import Agent
from calls.models.calls import Call, CallEvent, RecordingPart, UnwantedFile
from calls.models.scenarios import BorrowedRecording, CallerRow, DemoProgress, Scenario, ScenarioStep

__all__ = [
    "Agent",
    "BorrowedRecording",
    "Call",
    "CallEvent",
    "CallerRow",
    "DemoProgress",
    "RecordingPart",
    "Scenario",
    "ScenarioStep",
    "UnwantedFile",
]
