"""A stored review, from waiting for a worker to being put in a draft."""
