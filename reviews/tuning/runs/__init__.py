"""Runs of test calls. Each kind is a `Plan` that says which call comes next and what the calls so far show."""
