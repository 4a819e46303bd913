"""Tables of claims: reading them, finding their pictures and writing them."""
