"""Scenarios, and the scripted caller that plays them."""
