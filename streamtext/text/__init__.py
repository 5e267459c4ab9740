"""Text becomes feature ids: settings, tokenizer, vocabulary and the scanner that joins them."""
