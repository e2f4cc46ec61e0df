import shutil

import pytest

import mmdefect


@pytest.fixture(scope="session")
def inspector(exported):
    return mmdefect.Inspector(exported)


@pytest.fixture(scope="session")
def parts(inspector, generated_parts):
    """A test image that passes and one that fails, by verdict."""
    files = sorted((generated_parts / "images").iterdir())[200:]
    answers = {each.verdict: each.file for each in inspector.inspect_each(files)}
    return {verdict: generated_parts / answers[verdict] for verdict in ("pass", "fail")}


@pytest.fixture
def bundle(exported, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(exported, tmp_path / "bundle")
