"""Vendors' speech-to-speech models, through their official SDKs."""
