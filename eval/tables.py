#!/usr/bin/env python
"""Prints the papers' tables of ROUGE; see --help."""

import sys

from tf_summ.reports import tables_cli

if __name__ == "__main__":
    sys.exit(tables_cli.main())
