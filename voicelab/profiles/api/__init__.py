"""The routes of profiles, drafts, changes and controls."""
