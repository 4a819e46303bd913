"""PDF files: words with their places in, paragraphs and tables in reading order out."""
