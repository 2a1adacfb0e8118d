"""Keras layers, and the machinery that makes recurrences over them fast."""
