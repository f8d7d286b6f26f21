"""The project's status, integrity and backups."""
