"""Fixtures for every folder of tests, and the rigs that tests and benchmarks share."""

from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
