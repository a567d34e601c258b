"""The draft editor, and the pages about what is live."""
