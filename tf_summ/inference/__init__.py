"""Summaries of raw text."""
