"""What the assistant knows, how a turn finds it, and the two reranker picks."""
