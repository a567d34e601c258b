"""The review page and its charts."""
