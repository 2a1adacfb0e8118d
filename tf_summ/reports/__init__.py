"""Tables, figures and pages of results. Nothing here imports TensorFlow."""
