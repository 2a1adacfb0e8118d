#!/usr/bin/env python
"""Writes a page of articles beside their summaries; see --help."""

import sys

from tf_summ.cli import report_command

if __name__ == "__main__":
    sys.exit(report_command.main())
