"""Noticing that an agent's live calls have got worse, and telling people outside the Lab."""
