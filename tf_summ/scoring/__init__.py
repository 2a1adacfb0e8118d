"""ROUGE and faithfulness. Nothing here imports TensorFlow."""
