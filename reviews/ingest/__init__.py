"""Calls from elsewhere: recordings, platforms' exports, and agents that report their own."""
