"""The routes of the chat API."""
