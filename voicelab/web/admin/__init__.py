"""The base of every admin page."""
