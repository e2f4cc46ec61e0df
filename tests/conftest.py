import os
import shutil
import socket
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA device")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public datasets that docs/development.md describes."""
    if not os.environ.get("MMDEFECT_TEST_DATA"):
        pytest.skip("set MMDEFECT_TEST_DATA to the folder of public datasets")
    return Path(os.environ["MMDEFECT_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """A folder that all of pytest-xdist's workers see."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session")
def generated_parts(shared_folder):
    """240 generated parts of 96 px in YOLO format, with `split.csv` beside the folder."""
    from mmdefect.data.generated import generate_parts

    folder = shared_folder / "parts"
    with FileLock(shared_folder / "parts.lock"):
        if not folder.exists():
            generate_parts(folder, 240, size=96)
            sides = ["train"] * 160 + ["val"] * 40 + ["test"] * 40
            rows = [f"images/part_{number:04}.png,{side}\n" for number, side in enumerate(sides)]
            (shared_folder / "split.csv").write_text("file,split\n" + "".join(rows))
    return folder


@pytest.fixture(scope="session")
def trained_run(shared_folder, generated_parts):
    """The folder of a real YOLOv8n run on `generated_parts` that finds most defects. Do not change it."""
    import mmdefect

    folder = shared_folder / "run"
    with FileLock(shared_folder / "run.lock"):
        if not folder.exists():
            split = shared_folder / "split.csv"
            mmdefect.train(
                "yolov8n", generated_parts, split_file=split, epochs=20, work_dir=folder, device="cpu"
            )
    return folder


@pytest.fixture(scope="session")
def exported(shared_folder, trained_run):
    """The folder of a bundle of `trained_run`. Do not change it."""
    import mmdefect

    folder = shared_folder / "bundle"
    with FileLock(shared_folder / "bundle.lock"):
        if not folder.exists():
            mmdefect.export(trained_run, folder, max_escape=0.2)
    return folder


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
