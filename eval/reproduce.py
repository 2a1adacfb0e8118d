#!/usr/bin/env python
"""Takes prepared data to the tables and figures of both papers; see --help."""

import sys

from tf_summ.cli import reproduce_command

if __name__ == "__main__":
    sys.exit(reproduce_command.main())
