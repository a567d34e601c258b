"""The agents that users already run: saving one, finding it by name or address, and what a call sends it."""
