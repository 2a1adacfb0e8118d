"""ROUGE. Nothing here imports TensorFlow."""
