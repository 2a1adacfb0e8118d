#!/usr/bin/env python
"""Scores summaries with ROUGE-1.5.5; see --help."""

import sys

from tf_summ.cli import score_command

if __name__ == "__main__":
    sys.exit(score_command.main())
