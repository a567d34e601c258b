"""The admin's lists of drafts, live profiles and changes."""

from voicelab.profiles.admin import layers

__all__ = ["layers"]
