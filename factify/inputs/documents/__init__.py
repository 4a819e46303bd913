"""Source files, read as a person sees them."""
