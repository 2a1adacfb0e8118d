"""The train step, the loop around it, validation and checkpoints."""
