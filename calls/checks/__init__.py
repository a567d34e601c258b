"""What a scenario may demand of a call, and the comparison of words by their meaning."""
