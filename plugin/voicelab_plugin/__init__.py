"""Lets a Voice Lab see inside an agent, and tune it. Import `attach` from `.pipecat` or `.livekit`."""

from voicelab_plugin.lab import Lab

__all__ = ["Lab"]
