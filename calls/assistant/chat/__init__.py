"""Written and push-to-talk conversations: their history, uploads and compaction."""
