"""Checks as HTML, for the page and for saved reports. No gradio."""
