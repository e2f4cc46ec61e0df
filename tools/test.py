"""Test a checkpoint: ``python tools/test.py CONFIG CHECKPOINT``. The same as ``mmdefect test``."""

import sys

from mmdefect.cli.common import run
from mmdefect.cli.scoring import run_test, tool_parser

if __name__ == "__main__":
    sys.exit(run(run_test, tool_parser().parse_args()))
