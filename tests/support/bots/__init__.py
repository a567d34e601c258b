"""A real Pipecat bot and a real LiveKit agent, on the built-in model server and the plug-in."""
