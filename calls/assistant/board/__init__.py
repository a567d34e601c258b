"""The stage board, which shows where each turn is."""
