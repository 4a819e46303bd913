"""What a model reads of a pair: words, then tokens, then tensors."""
