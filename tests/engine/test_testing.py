import contextlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import mmdefect
from mmdefect.cli.common import run
from mmdefect.cli.main import main
from mmdefect.cli.scoring import run_test, tool_parser
from mmdefect.data.generated import generate_parts
from mmdefect.data.images import read_image
from mmdefect.engine.checkpoint import read_checkpoint, write_checkpoint

TOOL = Path(__file__).parents[2] / "tools" / "test.py"


@pytest.fixture(scope="module")
def tested(trained_run, tmp_path_factory):
    """A copy of the checkpoint, tested with the defaults and compared with the last one."""
    folder = tmp_path_factory.mktemp("run")
    shutil.copy(trained_run / "best.pth", folder)
    return mmdefect.test(folder, compare=trained_run / "last.pth", show_dir=folder / "shown"), folder


@pytest.fixture
def new_parts(tmp_path):
    """Other parts, under the same file names as the run's."""
    return generate_parts(tmp_path / "new", 24, size=96, seed=5)


def scores(run, *arguments, **options):
    return mmdefect.test(run, *arguments, report=False, **options)


def test_the_test_split_is_scored_at_the_threshold_that_validation_chose(tested, trained_run):
    result, folder = tested
    truth = json.loads((folder / "test/truth.json").read_bytes())

    assert [image["file_name"] for image in truth["images"]] == [
        f"images/part_{n:04}.png" for n in range(200, 240)
    ]
    assert result.threshold == json.loads((trained_run / "run.json").read_bytes())["threshold"]
    assert (result.split, result.overlap, result.warnings) == ("test", {}, [])
    assert result.map50 > 0.5


def test_pycocotools_and_score_give_the_same_figures_from_the_saved_files(tested):
    result, folder = tested
    files = [str(folder / "test" / name) for name in ("truth.json", "predictions.json")]
    with contextlib.redirect_stdout(None):
        truth = COCO(files[0])
        scorer = COCOeval(truth, truth.loadRes(files[1]), "bbox")
        for step in (scorer.evaluate, scorer.accumulate, scorer.summarize):
            step()

    again = mmdefect.score(*files, threshold=result.threshold, report=False)

    assert (result.map50_95, result.map50) == pytest.approx(scorer.stats[:2], abs=1e-9)
    assert (again.per_class, again.escapes, again.confusion) == (
        result.per_class,
        result.escapes,
        result.confusion,
    )


def test_the_report_has_training_curves_heat_maps_and_the_second_model(tested):
    result, folder = tested
    figures = {path.name for path in (folder / "test/figures").iterdir()}

    assert {
        "loss.pdf",
        "map_by_epoch.png",
        "compared_by_epoch.svg",
        "heat_maps_1.jpg",
        "trade_off.svg",
    } <= figures
    assert result.comparison.model != result.model
    assert result.comparison.scores.map50 > 0.5
    assert [read_image(path).shape[1] > 2 * 480 for path in (folder / "shown").iterdir()] == [True] * 40


def test_a_moved_dataset_keeps_the_runs_split(tested, generated_parts, tmp_path):
    result = scores(tested[1], shutil.copytree(generated_parts, tmp_path / "moved"))

    assert (result.split, result.per_class, result.warnings) == ("test", tested[0].per_class, [])


def test_other_data_is_scored_whole_and_its_classes_are_matched_by_name(trained_run, new_parts):
    before = scores(trained_run, new_parts)
    (new_parts / "data.yaml").write_text("names: [stain, pit, scratch]")
    for path in (new_parts / "labels").iterdir():
        path.write_text("".join(f"{2 - int(line[0])}{line[1:]}\n" for line in path.read_text().splitlines()))

    assert (before.split, before.images, before.overlap, before.warnings) == ("all", 24, {}, [])
    assert before.map50 > 0.5
    assert scores(trained_run, new_parts).per_class == before.per_class


def test_a_misspelt_class_is_refused(trained_run, new_parts):
    (new_parts / "data.yaml").write_text("names: [Scratch, pit, stain]")

    with pytest.raises(mmdefect.InputError, match=r"'Scratch'.*Did you mean 'scratch'"):
        scores(trained_run, new_parts)


def test_copies_of_training_images_are_left_out_or_named_even_if_saved_again(
    trained_run, generated_parts, new_parts, tmp_path
):
    shutil.copy(generated_parts / "images/part_0001.png", new_parts / "images/copy.png")
    cv2.imwrite(
        new_parts / "images/resaved.jpg", cv2.imread(generated_parts / "images/part_0002.png")[:, ::-1]
    )
    for name, number in (("copy", 1), ("resaved", 2)):
        shutil.copy(generated_parts / f"labels/part_000{number}.txt", new_parts / f"labels/{name}.txt")
    rows = "".join(f"images/{path.name},test\n" for path in (new_parts / "images").iterdir())
    (tmp_path / "split.csv").write_text(f"file,split\n{rows}")

    unsplit, split = (
        scores(trained_run, new_parts),
        scores(trained_run, new_parts, split_file=tmp_path / "split.csv"),
    )

    assert (unsplit.images, split.images) == (24, 26)
    assert "copy.png" in unsplit.warnings[0]
    assert {file: str(how) for file, how in split.overlap.items()} == {
        "images/copy.png": "the same file as training image images/part_0001.png",
        "images/resaved.jpg": "a look-alike of training image images/part_0002.png",
    }
    assert f"On the other 24, mAP50 is {unsplit.map50:.1%}" in split.warnings[0]


def test_without_a_test_split_val_is_scored_and_its_reuse_is_stated(trained_run, tmp_path):
    checkpoint = read_checkpoint(trained_run / "best.pth")
    checkpoint["images"] = json.dumps([row for row in json.loads(checkpoint["images"]) if row[1] != "test"])
    write_checkpoint(tmp_path / "best.pth", checkpoint)

    result = scores(tmp_path)

    record = checkpoint["record"]
    assert (result.split, result.images, result.overlap) == ("val", 40, {})
    assert result.map50 == pytest.approx(record["history"][record["best_epoch"] - 1]["map50"], abs=0.02)
    assert "also chose the checkpoint and the threshold" in result.warnings[-1]


@pytest.mark.parametrize("own", [True, False])
@pytest.mark.parametrize("fault", ["truncated", "deleted"])
def test_a_defective_part_that_cannot_be_read_is_an_error_and_no_score(
    trained_run, generated_parts, new_parts, tmp_path, capsys, own, fault
):
    data = shutil.copytree(generated_parts, tmp_path / "moved") if own else new_parts
    image = data / "images" / ("part_0203.png" if own else "part_0003.png")
    if fault == "truncated":
        image.write_bytes(image.read_bytes()[:900])
    else:
        image.unlink()

    assert main(["test", str(trained_run), "--data", str(data), "--work-dir", str(tmp_path / "out")]) == 2

    printed = capsys.readouterr()
    assert image.stem in printed.err
    assert not printed.out
    assert not (tmp_path / "out").exists()


def test_the_report_is_never_written_into_the_dataset(trained_run, new_parts):
    with pytest.raises(mmdefect.InputError, match="inside the dataset"):
        mmdefect.test(trained_run, new_parts, work_dir=new_parts / "report")


def test_the_tool_refuses_a_checkpoint_of_another_model(trained_run, capsys):
    assert run(run_test, tool_parser().parse_args(["dsl_yolo", str(trained_run / "best.pth")])) == 2

    (line,) = capsys.readouterr().err.splitlines()
    assert "another model" in line


def test_the_tool_takes_config_options(trained_run, tested, capsys):
    arguments = [
        "yolov8n",
        str(trained_run),
        "--json",
        "--no-report",
        "--cfg-options",
        "model.test_cfg.max_per_img=1",
    ]

    assert run(run_test, tool_parser().parse_args(arguments)) == 0

    assert 0 < json.loads(capsys.readouterr().out)["recall"] < tested[0].recall


@pytest.mark.slow
def test_two_processes_share_the_images_and_give_one_result(trained_run, tested, tmp_path):
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    options = ["--launcher", "pytorch", "--device", "cpu", "--json", "--work-dir", tmp_path]

    done = subprocess.run([*launch, TOOL, "yolov8n", trained_run, *options], capture_output=True, check=True)

    assert json.loads(done.stdout)["map50"] == pytest.approx(tested[0].map50, abs=0.01)
    assert (tmp_path / "report.html").exists()
