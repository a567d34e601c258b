"""The routes of calls and reviews."""
