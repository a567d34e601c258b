"""Talking to the assistant in a browser."""
