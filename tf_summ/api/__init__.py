"""Training, evaluating and decoding from Python. The commands call the same code."""
