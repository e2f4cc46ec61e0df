"""Train a config: ``python tools/train.py CONFIG --data DATA``. The same as ``mmdefect train``."""

import sys

from mmdefect.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
