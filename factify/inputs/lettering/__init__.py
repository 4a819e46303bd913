"""The text in a picture: its lines, their reading order, and which of them are a post's own words."""
