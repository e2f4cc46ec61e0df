import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import timm
import torch
from filelock import FileLock

import mmdefect
from mmdefect.cli.main import main
from mmdefect.data.generated import generate_parts
from mmdefect.engine.run import open_checkpoint, open_run

TOOLS = Path(__file__).parents[2] / "tools"


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    return generate_parts(tmp_path_factory.mktemp("small") / "parts", 32, size=64)


@pytest.fixture(scope="module")
def short(parts):
    """Arguments of a run of three epochs that validates and saves after each."""
    sides = ["train"] * 16 + ["val"] * 8 + ["test"] * 8
    split = parts.parent / "split.csv"
    split.write_text(
        "file,split\n" + "".join(f"images/part_{n:04}.png,{side}\n" for n, side in enumerate(sides))
    )
    options = {"train_cfg.val_interval": 1}
    return dict(model="yolov8n", data=parts, split_file=split, epochs=3, device="cpu", cfg_options=options)


@pytest.fixture(scope="module")
def unbroken(short, tmp_path_factory):
    return mmdefect.train(**short, work_dir=tmp_path_factory.mktemp("unbroken")).work_dir


def same_weights(first, second, name="last.pth"):
    first, second = (open_checkpoint(folder / name).weights for folder in (first, second))
    return all(torch.equal(first[key], second[key]) for key in first)


def history(folder):
    return [row | {"seconds": 0} for row in json.loads((folder / "run.json").read_text())["history"]]


def test_a_run_learns_and_records_how_it_was_made(trained_run):
    record = json.loads((trained_run / "run.json").read_text())

    assert record["finished"] and record["format_version"] == 1
    assert record["history"][record["best_epoch"] - 1]["map50"] > 0.8
    assert record["classes"] == ["scratch", "pit", "stain"]
    assert record["data"]["train"] == {"good": 40, "defective": 120}
    assert (
        record["versions"]["torch"] == torch.__version__.partition("+")[0] and record["hardware"]["threads"]
    )
    assert (trained_run / "split.csv").read_text().count("\n") == 241


def test_tensorboard_gets_each_runs_own_curves(trained_run, unbroken):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    for folder, epochs in ((trained_run, 20), (unbroken, 3)):
        (logs,) = folder.glob("*/vis_data")
        curves = events.EventAccumulator(str(logs)).Reload()
        assert curves.Scalars("val/map50")[-1].step == epochs
        assert curves.Scalars("train/loss")


def test_the_saved_config_repeats_the_run_and_another_seed_does_not(short, unbroken, tmp_path):
    mmdefect.train(unbroken / "config.py", work_dir=tmp_path / "again", device="cpu")
    mmdefect.train(**short, seed=1, work_dir=tmp_path / "other")

    assert same_weights(tmp_path / "again", unbroken)
    assert not same_weights(tmp_path / "other", unbroken)


def test_test_images_choose_nothing(short, unbroken, tmp_path):
    changed = shutil.copytree(short["data"], tmp_path / "parts")
    for number in range(24, 32):
        (changed / "labels" / f"part_{number:04}.txt").write_text("1 0.5 0.5 0.9 0.9\n")

    result = mmdefect.train(**short | {"data": changed}, work_dir=tmp_path / "run")

    assert same_weights(result.work_dir, unbroken, "best.pth")
    assert result.threshold == open_run(unbroken).record.threshold


def test_without_validation_images_the_final_weights_are_kept(short, tmp_path):
    (tmp_path / "two.csv").write_text(short["split_file"].read_text().replace(",val", ",test"))

    result = mmdefect.train(**short | {"split_file": tmp_path / "two.csv"}, work_dir=tmp_path / "run")

    assert (result.best_epoch, result.val_map50) == (3, None)
    assert open_run(result.work_dir).record.threshold_split == "train"


KILLED_WHILE_SAVING = """
import os, signal, sys, torch
from mmdefect.cli.main import main

torch.set_num_threads(int(sys.argv.pop(1)))
target, count, flush = sys.argv.pop(1), int(sys.argv.pop(1)), os.fsync

def dying_flush(descriptor):
    global count
    count -= target in os.readlink(f"/proc/self/fd/{descriptor}")
    if count == 0:
        os.ftruncate(descriptor, 1000)
        os.kill(os.getpid(), signal.SIGKILL)
    flush(descriptor)

os.fsync = dying_flush
main(sys.argv[1:])
"""


def command(short, folder):
    arguments = ["yolov8n", "--data", short["data"], "--split-file", short["split_file"], "--epochs", 3]
    arguments += ["--device", "cpu", "--work-dir", folder, "--cfg-options", "train_cfg.val_interval=1"]
    return list(map(str, arguments))


@pytest.mark.skipif(sys.platform != "linux", reason="finds the file being written through /proc")
@pytest.mark.parametrize(("target", "count"), [("best.pth", 1), ("last.pth", 3), ("last.pth", 4)])
def test_a_run_killed_while_saving_and_moved_ends_as_an_unbroken_one(
    short, unbroken, tmp_path, target, count
):
    killer = [sys.executable, "-c", KILLED_WHILE_SAVING, str(torch.get_num_threads()), target, str(count)]
    assert subprocess.run([*killer, "train", *command(short, tmp_path / "run")]).returncode == -signal.SIGKILL
    moved = (tmp_path / "run").rename(tmp_path / "moved")

    assert main(["train", "--resume", "--work-dir", str(moved), "--device", "cpu"]) == 0

    assert same_weights(moved, unbroken) and same_weights(moved, unbroken, "best.pth")
    assert history(moved) == history(unbroken)
    assert open_run(moved).record.finished


def test_a_full_disk_loses_nothing(short, unbroken, tmp_path, monkeypatch):
    flush = os.fsync

    def flush_until_full(descriptor):
        if (tmp_path / "run.json").exists() and history(tmp_path):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        flush(descriptor)

    with monkeypatch.context() as patch, pytest.raises(mmdefect.InputError, match="No space left"):
        patch.setattr(os, "fsync", flush_until_full)
        mmdefect.train(**short, work_dir=tmp_path)
    assert open_run(tmp_path).record.best_epoch == 1
    assert not list(tmp_path.glob(".*.partial"))

    mmdefect.train(**short, work_dir=tmp_path, resume=True)
    assert same_weights(tmp_path, unbroken)


def test_a_folder_is_neither_overwritten_nor_shared(short, unbroken, tmp_path):
    with pytest.raises(mmdefect.InputError, match="already holds a run"):
        mmdefect.train(**short, work_dir=unbroken)
    with FileLock(tmp_path / ".mmdefect.lock"), pytest.raises(mmdefect.InputError, match="another training"):
        mmdefect.train(**short, work_dir=tmp_path)
    (tmp_path / "config.py").write_text("# mine\n")
    with pytest.raises(mmdefect.InputError, match="would overwrite"):
        mmdefect.train(**short, work_dir=tmp_path)
    with pytest.raises(mmdefect.InputError, match="inside the dataset"):
        mmdefect.train(**short, work_dir=short["data"] / "run")


def test_resuming_refuses_what_contradicts_the_run(short, unbroken, tmp_path):
    changed = shutil.copytree(short["data"], tmp_path / "parts")
    assert mmdefect.train(data=changed, size=64, work_dir=unbroken, resume=True).epochs == 3
    (changed / "labels" / "part_0001.txt").write_text("")

    for arguments, message in [
        ({"data": changed}, "have changed"),
        ({"epochs": 5}, "max_epochs was 3 and is now 5"),
        ({"model": "dsl_yolo"}, "cannot be resumed: model"),
        ({"work_dir": tmp_path}, "no last.pth to resume"),
    ]:
        with pytest.raises(mmdefect.InputError, match=message):
            mmdefect.train(**{"work_dir": unbroken} | arguments, resume=True)


def test_a_loss_that_turns_nan_stops_the_run_and_spoils_no_checkpoint(short, tmp_path):
    with pytest.raises(mmdefect.InputError, match=r"became (nan|inf|NaN).*optimizer\.lr"):
        mmdefect.train(**short | {"cfg_options": {"optim_wrapper.optimizer.lr": 1e30}}, work_dir=tmp_path)
    assert all(each.isfinite().all() for each in open_checkpoint(tmp_path / "last.pth").weights.values())


def test_minutes_run_the_whole_schedule(short, tmp_path):
    mmdefect.train(**short | {"epochs": None, "cfg_options": None}, minutes=0.15, work_dir=tmp_path)

    last = open_checkpoint(tmp_path / "last.pth")
    assert last.record.finished and last.training["progress"] == 1
    assert "map50" in last.record.history[-1]


def test_hooks_from_the_config_take_part(short, tmp_path):
    stopper = dict(type="EarlyStoppingHook", monitor="map50", rule="greater", stopping_threshold=-1)
    options = short["cfg_options"] | {"custom_hooks": [stopper]}

    assert mmdefect.train(**short | {"cfg_options": options}, work_dir=tmp_path).epochs == 1
    assert open_run(tmp_path).record.finished


def test_fine_tuning_keeps_each_class_when_classes_are_added_and_reordered(trained_run, short, tmp_path):
    more = shutil.copytree(short["data"], tmp_path / "parts")
    (more / "data.yaml").write_text("names: [dent, stain, scratch, pit]\n")
    for path in (more / "labels").iterdir():
        path.write_text(
            "".join(f"{'231'[int(line[0])]}{line[1:]}\n" for line in path.read_text().splitlines())
        )
    frozen = {"optim_wrapper.optimizer.lr": 0}

    result = mmdefect.train(
        **short | {"data": more, "epochs": 1, "cfg_options": frozen},
        weights=trained_run,
        work_dir=tmp_path / "run",
    )

    old, new = (open_run(folder).weights for folder in (trained_run, result.work_dir))
    key = "bbox_head.head_module.cls_preds.0.2.weight"
    assert torch.equal(new[key][[2, 3, 1]], old[key])
    assert torch.equal(new["backbone.stem.conv.weight"], old["backbone.stem.conv.weight"])
    with pytest.raises(mmdefect.InputError, match="another model"):
        mmdefect.train(**short | {"model": "yolov8s"}, weights=trained_run, work_dir=tmp_path / "other")


def test_fine_tuning_takes_the_runs_own_model_and_fetches_nothing(short, tmp_path):
    weights, settings = tmp_path / "backbone.bin", short | {"model": None, "epochs": 1}
    torch.save(timm.create_model("test_resnet").state_dict(), weights)
    options = {"model.backbone.model_name": "test_resnet.r160_in1k", "model.backbone.weights": weights}
    first = mmdefect.train(**settings | {"cfg_options": options}, work_dir=tmp_path / "first")
    weights.unlink()

    second = mmdefect.train(**settings, weights=first.work_dir, work_dir=tmp_path / "second")

    old, new = (open_run(each.work_dir).weights["backbone.body.conv1.0.weight"] for each in (first, second))
    assert torch.equal(old, new)  # it is frozen


RECORDING_CONFIG = """
_base_ = "mmdefect::baselines/yolov8n.py"
custom_imports = dict(imports=["recording"])
custom_hooks = [dict(type="Recording")]
"""
RECORDING_HOOK = """
import torch
from mmengine.hooks import Hook
from mmdefect.registry import HOOKS

@HOOKS.register_module()
class Recording(Hook):
    def after_train(self, runner):
        torch.save([each.data for each in runner.model.parameters()], f"{runner.work_dir}/rank{runner.rank}.pt")
"""


def test_two_processes_end_with_the_weights_and_scores_of_one(short, tmp_path, unused_port):
    (tmp_path / "recording.py").write_text(RECORDING_HOOK)
    (tmp_path / "recorded.py").write_text(RECORDING_CONFIG)
    environment = {"PYTHON": sys.executable, "PYTHONPATH": str(tmp_path), "PORT": str(unused_port)}
    arguments = [tmp_path / "recorded.py", "2", "--json", *command(short, tmp_path / "two")[1:]]
    printed = subprocess.check_output(
        ["bash", TOOLS / "dist_train.sh", *arguments], env=os.environ | environment | {"OMP_NUM_THREADS": "1"}
    )
    threads = torch.get_num_threads()
    torch.set_num_threads(2)  # two lanes of one thread, as the two processes have
    try:
        alone = mmdefect.train(**short, work_dir=tmp_path / "one")
    finally:
        torch.set_num_threads(threads)

    first, second = (torch.load(tmp_path / "two" / f"rank{rank}.pt") for rank in (0, 1))
    assert all(map(torch.equal, first, second))
    assert same_weights(tmp_path / "two", tmp_path / "one")
    assert json.loads(printed)["val_map50"] == alone.val_map50


@pytest.mark.cuda
@pytest.mark.parametrize("precision", ["auto", "float16"])
def test_a_gpu_run_learns_and_its_checkpoint_works_on_a_cpu(generated_parts, tmp_path, precision):
    mmdefect.train(
        "dsl_yolo", generated_parts, epochs=25, device="cuda", precision=precision, work_dir=tmp_path
    )
    assert mmdefect.test(tmp_path, device="cpu").map50 > 0.7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["dsl_yollo", "--data", "demo"], "Did you mean 'dsl_yolo'?"),
        (["configs/absent.py", "--data", "demo"], "neither a config file nor a model name"),
        (["--data", "absent"], "absent"),
        (["yolov8n"], "--data"),
        (["--data", "PARTS", "--split-file", "absent.csv"], "absent.csv"),
        (["--data", "PARTS", "--weights", "absent.pth"], "absent.pth: no such file"),
        (["--data", "PARTS", "--device", "tpu"], "no device 'tpu'"),
        (["--data", "PARTS", "--launcher", "slurm"], "slurm_train.sh"),
        (["--data", "PARTS", "--cfg-options", "augmentation.mosiac=False"], "mosiac"),
        (["--data", "PARTS", "--cfg-options", "train_cfg.max_epoch=3"], "max_epoch"),
        (["--data", "PARTS", "--cfg-options", "train_dataloader.batchsize=3"], "batchsize"),
        (["--data", "PARTS", "--cfg-options", "optim_wrapper.optimizer.type=Adom"], "Adom"),
    ],
)
def test_bad_input_gives_one_error_and_status_2(arguments, message, parts, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    assert main(["train", *(str(parts) if each == "PARTS" else each for each in arguments)]) == 2

    printed = capsys.readouterr()
    assert printed.out == "" and printed.err.count("error: ") == 1
    assert message in printed.err.partition("error: ")[2]
