"""The tables of calls and scenarios."""

from calls.models.agents import Agent
from calls.models.calls import Call, CallEvent, RecordingPart, UnwantedFile
from calls.models.scenarios import DemoProgress, Scenario, ScenarioStep

__all__ = ["Agent", "Call", "CallEvent", "DemoProgress", "RecordingPart", "Scenario", "ScenarioStep", "UnwantedFile"]
