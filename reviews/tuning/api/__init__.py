"""The routes of runs and of past calls."""
