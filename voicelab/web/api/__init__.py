"""The base of every API route: authentication, paging, errors and the schema."""
