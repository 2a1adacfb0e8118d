"""Checks for networks of your own, to call from any test runner."""

from tf_summ.testing.contract import check_network

__all__ = ["check_network"]
