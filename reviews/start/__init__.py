"""The first page: three paths to a review of the user's own call, and the way out of the demo."""
