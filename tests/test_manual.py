"""The manual's commands and Python examples, run in the order of each page, with trainings cut to one epoch."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mmdefect
from mmdefect.cli.main import build_parser, main
from mmdefect.config.loading import load_config
from mmdefect.data.generated import generate_parts
from mmdefect.networks.building import build_model

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    """Yield the arguments of each `mmdefect` command, whichever script starts it."""
    for line in "".join(blocks(page, "sh")).splitlines():
        if found := re.search(r"(?:(?:^| |bin/)mmdefect|python tools/(train)\.py) (.*)", line):
            yield [*filter(None, [found[1]]), *shlex.split(found[2], comments=True)]


def shortened(words):
    words = [str(ROOT / word) if word.startswith("configs/") else word for word in words]
    if "--minutes" in words:
        del words[words.index("--minutes") : words.index("--minutes") + 2]
    if "--augment" in words:
        words[words.index("--augment") + 1] = "60"
    return [*words, "--epochs", "1"] if words[0] == "train" and "--resume" not in words else words


def runs_until_stopped(words, port):
    """Start a watcher or a server, and return whether it says that it is ready."""
    if words[0] == "serve":  # tests listen on loopback alone
        words = [*words, "--host", "127.0.0.1", "--port", str(port)]
    command = [sys.executable, "-m", "mmdefect", *words]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        ready = any(line.startswith(("Watching", "Serving")) for line in process.stderr)
        process.terminate()
    return ready


@pytest.fixture(scope="module")
def things(tmp_path_factory):
    """All that a page may take for granted."""
    try:
        build_model(load_config("default").model).init_weights()
    except mmdefect.InputError:
        pytest.skip("needs the default model's weights from Hugging Face")
    folder = tmp_path_factory.mktemp("manual")
    photos = generate_parts(folder / "photos", 32, size=64)
    for name in ("tiles", "more-photos"):
        shutil.copytree(photos, folder / name)
    for name in ("incoming", "camera"):
        shutil.copytree(photos / "images", folder / name)
    shutil.copy(photos / "images" / "part_0001.png", folder / "part.png")
    run = mmdefect.train("dsl_yolo", photos, epochs=1, work_dir=folder / "run").work_dir
    shutil.copytree(run, folder / "other_run")
    mmdefect.test(run, work_dir=folder / "report")
    shutil.copy(folder / "report" / "truth.json", folder)
    shutil.copy(folder / "report" / "predictions.json", folder / "results.json")
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if [*commands(page)]], ids=lambda page: page.name)
def test_a_pages_commands_work(page, things, tmp_path, monkeypatch, unused_port):
    shutil.copytree(things, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for words in commands(page):
        build_parser().parse_args(words)
        if words[0] == "study":  # hours of training on public data; tests/studies runs small ones
            continue
        if words[0] == "train" and "--resume" not in words and words[-2:] == ["--work-dir", "run"]:
            shutil.rmtree("run")
        if words[0] == "serve" or "--watch" in words:
            assert runs_until_stopped(words, unused_port), words
        else:
            assert main(shortened(words)) == 0, words

    for example in blocks(page, "python"):
        if "import mmdefect\n" in example:
            if 'work_dir="run"' in example:
                shutil.rmtree("run")
            exec(re.sub(r"epochs=\d+", "epochs=1", example), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_and_scripts_are_there(page):
    text = page.read_text(encoding="utf-8")
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
    for script in re.findall(r"\b(?:tools|benchmarks|tests)/[\w/-]+\.\w+", text):
        assert os.access(ROOT / script, os.X_OK if script.endswith(".sh") else os.R_OK), script
