"""A Lab with many rows, and a request for each of its routes."""
