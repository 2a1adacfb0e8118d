"""Whole experiments: which models to train, how to decode them, and what to test."""
