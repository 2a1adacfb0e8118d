#!/usr/bin/env python
"""Writes a page of articles beside their summaries; see --help."""

import sys

from tf_summ.reports import report_cli

if __name__ == "__main__":
    sys.exit(report_cli.main())
