"""Whether checks on spoken replies reach the right verdict."""
