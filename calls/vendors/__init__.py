"""Vendors' keys and prices, and the daily cap on spending."""
