"""Filters for any page that names a control."""
