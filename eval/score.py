#!/usr/bin/env python
"""Scores summaries with ROUGE-1.5.5; see --help."""

import sys

from tf_summ.scoring import cli

if __name__ == "__main__":
    sys.exit(cli.main())
