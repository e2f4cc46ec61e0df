import os
from pathlib import Path

import pytest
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
