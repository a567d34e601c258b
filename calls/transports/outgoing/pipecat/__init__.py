"""A Pipecat bot, over its own WebSocket or SmallWebRTC, and what its RTVI messages tell of a call."""
