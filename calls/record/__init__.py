"""What a call leaves: its snapshot, events and recording, and how long they are kept."""
