"""Whether two pictures show the same photo, and where they differ."""
