"""Each rule reads a reconciled call and yields findings. None touches a database, a clock or live settings."""
