"""Whether the listening caller answers rightly, and a booking test against a real Pipecat bot."""
