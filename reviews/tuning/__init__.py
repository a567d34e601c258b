"""Runs of calls: Tune, experiments and suites, with What if and the regression watch."""
