"""The tables of calls and scenarios."""

from calls.models.calls import Call, CallEvent, RecordingPart
from calls.models.demo import DemoProgress
from calls.models.scenarios import Scenario, ScenarioStep
from calls.models.unwanted import UnwantedFile

__all__ = ["Call", "CallEvent", "DemoProgress", "RecordingPart", "Scenario", "ScenarioStep", "UnwantedFile"]
