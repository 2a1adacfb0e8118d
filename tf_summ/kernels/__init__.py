"""What makes the layers fast. Nothing here changes a result beyond rounding."""
