#!/usr/bin/env python
"""Trains, evaluates and runs summarisers; see --help."""

import sys

from tf_summ import cli

if __name__ == "__main__":
    sys.exit(cli.main())
