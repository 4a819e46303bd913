"""The library of trusted sources, and its search."""
