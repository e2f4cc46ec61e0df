import csv
import json
import shutil

import pytest
from filelock import FileLock

import mmdefect
from mmdefect.cli.main import main
from mmdefect.studies.plan import make_plan
from mmdefect.studies.run_files import RESULT, read_record
from mmdefect.studies.spec import Overrides


@pytest.fixture
def moved(finished, tmp_path, write_study):
    """The finished study in another folder, without its broken model."""
    shutil.copytree(finished.work, tmp_path / "work", ignore=shutil.ignore_patterns("last.pth"))
    shutil.copy(finished.home / "paper.yaml", tmp_path)
    settings = finished.settings | {"models": finished.settings["models"][::2]}
    return write_study(tmp_path, **settings), tmp_path / "work"


def test_killing_the_study_ends_its_run(finished):
    assert len(finished.killed.threads) == 1
    assert finished.killed.orphans == 0
    assert not finished.killed.record["finished"]


def test_a_killed_run_continues_although_models_were_added(finished):
    (run,) = finished.result.datasets[0].rows[0].runs
    before, record = finished.killed.record["history"], read_record(run.folder)

    assert record["finished"]
    assert record["history"][: len(before)] == before  # with their times, so they were not redone
    assert list(run.curves["map50"]) == [1, 2, 3, 4]


def test_a_failed_run_is_reported_and_loses_no_other(finished):
    result = finished.result
    (failure,) = result.failures

    assert "NoSuchNeck" in failure.reason
    assert failure.reason in failure.log.read_text()
    assert [len(row.runs) for row in result.datasets[0].rows] == [1, 0, 1]
    assert result.unfinished == ["broken on parts, seed 0"]
    assert "NoSuchNeck" in result.report.read_text()
    assert result.datasets[0].caveats == ["Incomplete: without 1 unfinished run."]


def test_the_table_holds_what_test_and_profile_give(finished):
    with (finished.result.report.parent / "parts" / "scores.csv").open() as stream:
        row = list(csv.DictReader(stream))[2]
    scores = mmdefect.test(finished.result.datasets[0].rows[2].runs[0].folder, report=False)

    assert float(row["map50"]) == pytest.approx(scores.map50)
    assert float(row["paper map50"]) == 0.777
    assert int(row["parameters"]) == 2_708_658 - 3 * 195
    assert float(row["gflops"]) == pytest.approx(7.657 / 100, abs=0.001)
    assert float(row["latency_ms"]) > 0


def test_test_images_give_the_curve_but_choose_nothing(finished):
    dataset = finished.result.datasets[0]
    (run,) = dataset.rows[0].runs
    record = read_record(run.folder)

    assert dataset.curve_images == "test"
    assert run.curves["map50"][4] == pytest.approx(run.scores["map50"])
    assert (record["best_epoch"], record["threshold_split"]) == (4, "train")
    assert not any("map50" in epoch for epoch in record["history"])


def test_a_moved_study_repeats_no_run_and_tests_one_that_was_only_trained(moved, data_root, capsys):
    study, work = moved
    next(work.glob(f"runs/*dsl_yolo_d*/{RESULT}")).unlink()
    times = {path: path.stat().st_mtime_ns for path in work.glob("runs/*/best.pth")}

    status = main(["study", str(study), "--work-dir", str(work), "--data-root", str(data_root), "--json"])

    result = json.loads(capsys.readouterr().out)
    assert (status, result["runs"], result["reused"], result["unfinished"]) == (0, 2, 1, [])
    assert {path: path.stat().st_mtime_ns for path in work.glob("runs/*/best.pth")} == times
    assert result["datasets"][0]["comparisons"][0]["interval"]["verdict"] == "too few seeds to tell"


def test_a_changed_setting_finds_no_run_and_says_why(moved, data_root, capsys):
    study, work = moved
    arguments = ["--work-dir", str(work), "--data-root", str(data_root), "--no-train", "--size", "96"]

    assert main(["study", str(study), *arguments]) == 2
    message = capsys.readouterr().err
    assert "preprocessing.size was 64 and is now 96" in message
    assert "holds no finished run" in message


def test_while_a_study_trains_another_is_refused_and_a_report_has_no_latency(moved, data_root):
    study, work = moved
    with FileLock(work / ".study.lock"):
        with pytest.raises(mmdefect.InputError, match="another study is using it"):
            mmdefect.study(study, work_dir=work, data_root=data_root)
        result = mmdefect.study(study, work_dir=work, data_root=data_root, train=False)

    costs = result.datasets[0].rows[0].costs
    assert costs["latency_ms"] is None
    assert costs["parameters"] > 3e6


def test_three_seeds_give_a_verdict_from_the_saved_predictions(moved, data_root):
    study, work = moved
    jobs = make_plan(study, data_root, work, Overrides(seeds=[0, 1, 2])).jobs
    for job in jobs[2:]:
        shutil.copytree(jobs[job.model == "D"].folder, job.folder)
    for job in jobs[1::2]:  # D finds every defect
        truth = json.loads((job.folder / "test" / "truth.json").read_text())
        found = [each | {"score": 0.9} for each in truth["annotations"]]
        (job.folder / "test" / "predictions.json").write_text(json.dumps(found))
        (job.folder / RESULT).write_text(
            json.dumps(json.loads((job.folder / RESULT).read_text()) | {"map50": 1})
        )

    result = mmdefect.study(study, work_dir=work, data_root=data_root, seeds=[0, 1, 2], train=False)

    interval = result.datasets[0].comparisons[0].interval
    assert (interval.seeds, interval.verdict) == (3, "better")
    assert result.datasets[0].caveats == ["Not the study's own settings: run with seeds 0, 1, 2."]
    assert result.report.parent.name == "study-seeds-0-1-2"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cpu/neudet"], "Did you mean 'cpu/neu_det'?"),
        (["cpu/neu_det"], "name the folder that holds it with --data-root"),
        (["cpu/neu_det", "--jobs", "0"], "at least 1"),
        (["cpu/neu_det", "--epochs", "0"], "epochs: Input should be greater than 0"),
        (["cpu/neu_det", "--seeds", "1", "1"], "1 is there 2 times"),
        (["cpu/neu_det", "--device", "tpu"], "no device 'tpu'"),
    ],
)
def test_bad_arguments_get_one_message(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    assert main(["study", *arguments]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.cuda
def test_runs_go_to_the_gpus(tmp_path, data_root, write_study):
    result = mmdefect.study(
        write_study(tmp_path, seeds=[0, 1]), work_dir=tmp_path / "work", data_root=data_root
    )

    runs = result.datasets[0].rows[0].runs
    assert [read_record(run.folder)["hardware"]["compute"][:5] for run in runs] == ["cuda:"] * 2
