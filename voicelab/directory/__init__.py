"""Lines, contacts and their phone numbers."""
