"""The caller who listens: it hears what the agent asks, and chooses what to say."""
