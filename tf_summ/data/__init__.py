"""Records, vocabulary, examples and batches."""
