"""Resolving layers into one call's settings, language and instructions."""
