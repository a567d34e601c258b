"""A call while it lasts: dialling it, holding it, and looking after one that nobody holds."""
