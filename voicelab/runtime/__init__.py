"""The Lab's processes, its task queue and its first run."""
