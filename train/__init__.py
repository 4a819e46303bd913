"""Fit, pseudo-label, evaluate and publish Factify models."""
