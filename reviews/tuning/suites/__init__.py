"""Suites: their calls, their pass rates, and their files."""
