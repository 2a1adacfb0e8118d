#!/usr/bin/env python
"""Trains, evaluates and decodes summarisers; see --help."""

import sys

from tf_summ import cli

if __name__ == "__main__":
    sys.exit(cli.main())
