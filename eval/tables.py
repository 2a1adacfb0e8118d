#!/usr/bin/env python
"""Prints the papers' tables of ROUGE; see --help."""

import sys

from tf_summ.cli import tables_command

if __name__ == "__main__":
    sys.exit(tables_command.main())
