"""Beam search, its blocking rules and the files it leaves."""
