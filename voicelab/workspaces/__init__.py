"""Workspaces, their members, rights and tokens, and Needs you."""
