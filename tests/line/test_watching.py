import json
import queue
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

import mmdefect


@contextmanager
def watching(bundle, folder, **options):
    """Yield a function that waits for the next answer's file name and verdict."""
    answers, stop = queue.Queue(), threading.Event()
    options |= dict(watch=True, on_verdict=answers.put, stop=stop)
    thread = threading.Thread(target=mmdefect.inspect, args=(bundle, folder), kwargs=options)
    thread.start()

    def next_answer():
        answer = answers.get(timeout=120)
        return Path(answer.file).name, answer.verdict

    try:
        yield next_answer
    finally:
        stop.set()
        thread.join()
    assert answers.empty()


@pytest.fixture
def camera(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (tmp_path / "camera").mkdir()
    return tmp_path / "camera"


def test_a_half_written_file_is_waited_for_and_a_rewritten_one_is_judged_again(exported, parts, camera):
    content = parts["fail"].read_bytes()
    (camera / "a.png").write_bytes(content[:500])
    shutil.copy(parts["pass"], camera / "b.png")
    with watching(exported, camera) as next_answer:
        assert next_answer() == ("b.png", "pass")
        (camera / "a.png").write_bytes(content)
        assert next_answer() == ("a.png", "fail")
    (camera / "b.png").write_bytes(content)
    with watching(exported, camera) as next_answer:
        assert next_answer() == ("b.png", "fail")


def test_a_file_that_stays_cut_is_an_error_and_one_log_has_one_watcher(exported, parts, camera, monkeypatch):
    monkeypatch.setattr("mmdefect.line.watching.PATIENCE", 0.3)
    (camera / "a.png").write_bytes(parts["pass"].read_bytes()[:500])
    with watching(exported, camera) as next_answer:
        assert next_answer() == ("a.png", "error")
        with pytest.raises(mmdefect.InputError, match="another process"):
            mmdefect.inspect(exported, camera, watch=True)


def test_after_kills_each_image_is_in_the_log_once(exported, parts, camera, tmp_path):
    log, names = tmp_path / "log.jsonl", [f"{number:03}.png" for number in range(400)]
    for name in names:
        shutil.copy(parts["fail"], camera / name)
    command = [sys.executable, "-m", "mmdefect", "inspect", exported, camera, "--watch", "--log", log]
    for lines in (1, 30):
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            assert all(process.stdout.readline() for _ in range(lines))
            process.kill()
    done = len(log.read_text().splitlines())
    with log.open("a") as stream:
        stream.write('{"format_version": 1, "ti')  # as a power cut leaves it

    with watching(exported, camera, log=log) as next_answer:
        assert [next_answer()[0] for _ in names[done:]] == names[done:] != []

    records = [json.loads(line) for line in log.read_text().splitlines() if line.endswith("}")]
    assert [Path(record["file"]).name for record in records] == names
