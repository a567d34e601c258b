"""The home folder, the database, stored files, secrets and backups."""
