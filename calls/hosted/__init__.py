"""Agents on Vapi, Retell and ElevenLabs: the account, each platform's API, and applying a draft there."""
