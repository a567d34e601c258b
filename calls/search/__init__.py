"""Search of what was said in calls and chats, on the database's own full-text index."""
