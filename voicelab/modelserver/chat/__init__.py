"""Text generation with a longest-prefix cache."""
