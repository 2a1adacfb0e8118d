"""Tools that prepare data for tf_summ."""
