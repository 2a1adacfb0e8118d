#!/usr/bin/env python
"""Chooses an epoch and the rules of search as the papers do; see --help."""

import sys

from tf_summ.cli import main_command

if __name__ == "__main__":
    sys.exit(main_command.tune())
