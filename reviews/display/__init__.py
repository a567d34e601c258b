"""How a review is put to people, on a page or in a terminal."""
