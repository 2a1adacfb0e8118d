"""What makes the layers fast. Nothing here changes a result beyond rounding.

The kernels work inside a `tf.function`. In eager mode `scan`, `compiled` and `fused`
step aside, so that a layer runs as it is written, under plain autodiff.
"""
