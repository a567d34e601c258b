"""One turn, from retrieval to the model's last word."""
