"""Times every page, route, command and periodic task as one Lab grows."""
