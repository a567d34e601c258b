"""Scenarios and suites as YAML files: their shapes, reading and writing them, and storing what they hold."""
