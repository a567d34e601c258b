"""Calls to and from real phones, through Twilio."""
