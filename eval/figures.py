#!/usr/bin/env python
"""Draws the papers' figures; see --help."""

import sys

from tf_summ.reports import figures_cli

if __name__ == "__main__":
    sys.exit(figures_cli.main())
