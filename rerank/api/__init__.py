"""The routes of knowledge, picks and comparisons."""
