"""Text, pictures and tables as users bring them."""
