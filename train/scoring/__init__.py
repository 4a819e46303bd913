"""Scores, calibration, plots and comparisons."""
