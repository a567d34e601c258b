"""The assistant behind calls and chats: its turns, their stages, and the chat API."""
