"""The built-in OpenAI-compatible model server. It imports no Django."""
