"""The model, its config and its processor."""
