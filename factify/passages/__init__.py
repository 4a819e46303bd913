"""Sentences and table rows, and the choice among them."""
