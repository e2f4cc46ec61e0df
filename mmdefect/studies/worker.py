"""The process of one run: ``python -m mmdefect.studies.worker RUN DEVICE`` trains it to its end and tests it."""

import gc
import logging
import os
import sys
import threading
from dataclasses import asdict
from pathlib import Path

from mmdefect.errors import InputError
from mmdefect.files import write_json
from mmdefect.studies.run_files import RESULT, TEST, is_trained, request_file


def complete(folder: Path, device: str) -> None:
    """Do whatever the run in ``folder`` still lacks."""
    from mmdefect.config.loading import load_config
    from mmdefect.engine.run import LAST
    from mmdefect.engine.testing import test
    from mmdefect.engine.training import train

    config = request_file(folder)
    data = load_config(config).data
    if not is_trained(folder):
        resume = (folder / LAST).exists()
        train(config, data.root, split_file=data.split_file, work_dir=folder, resume=resume, device=device)
    write_json(folder / RESULT, asdict(test(folder, data.root, work_dir=folder / TEST, device=device)))


def _end_with_study() -> None:
    """Wait for standard input to close, which the system does however the study ends."""
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_study, daemon=True).start()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("mmdefect").setLevel(logging.INFO)
    try:
        complete(Path(sys.argv[1]), sys.argv[2])
    except InputError as error:
        sys.exit(str(error))
    gc.freeze()  # spares the collection at exit
