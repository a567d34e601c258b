"""The home page: totals, trends, and what needs a person."""
