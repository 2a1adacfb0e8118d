#!/usr/bin/env python
"""Draws the papers' figures; see --help."""

import sys

from tf_summ.cli import figures_command

if __name__ == "__main__":
    sys.exit(figures_command.main())
