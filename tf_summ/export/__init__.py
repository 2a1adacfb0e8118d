"""Models in forms that other programs can serve."""
