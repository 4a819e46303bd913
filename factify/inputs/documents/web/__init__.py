"""Web pages: what shows of the article, and what the page says about itself."""
