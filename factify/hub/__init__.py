"""The Hugging Face Hub: downloads, publishing and Spaces."""
