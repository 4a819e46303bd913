"""Word files, with their changes accepted."""
