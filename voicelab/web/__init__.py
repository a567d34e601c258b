"""What every page and route shares: guards, limits, errors, forms and the frame."""
