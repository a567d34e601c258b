"""Reviews of calls, and the tuning that follows from them."""
