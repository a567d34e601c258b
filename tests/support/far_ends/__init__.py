"""Stand-ins for what answers each outgoing transport. Each refuses what the real one refuses."""
