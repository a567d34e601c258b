"""Finding what a turn should know, with the reranker that its lane has picked."""
