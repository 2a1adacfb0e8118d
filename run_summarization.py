#!/usr/bin/env python
"""Trains, evaluates and runs summarisers; see --help."""

import sys

from tf_summ.cli import main_command

if __name__ == "__main__":
    sys.exit(main_command.main())
