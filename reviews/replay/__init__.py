"""What if: past callers replayed through the engine's own turn-taking. Pure, and always a prediction."""
