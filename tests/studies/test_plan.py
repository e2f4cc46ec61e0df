import shutil

import pytest
from mmengine import Config

from mmdefect.config.catalogue import find_config
from mmdefect.errors import InputError
from mmdefect.studies.run_files import request_file


def folders(plan):
    return {(job.model, job.seed): job.folder for job in plan.jobs}


def test_every_first_seed_comes_before_any_second(plan):
    jobs = plan(seeds=[5, 6], models=["yolov8n", {"model": "dsl_yolo", "seeds": [7]}, "yolo_rdm"]).jobs

    assert [job.seed for job in jobs] == [5, 7, 5, 6, 6]
    assert [job.request["randomness"]["seed"] for job in jobs] == [5, 7, 5, 6, 6]
    assert len({job.request["data"]["split_file"] for job in jobs}) == 1


def test_a_run_keeps_its_folder_through_new_models_seeds_names_and_places(plan, data_root, tmp_path):
    (first,) = plan().jobs
    first.write_request()
    shutil.copytree(data_root, tmp_path / "elsewhere")

    later = plan(
        root=tmp_path / "elsewhere",
        seeds=[1, 0],
        models=["dsl_yolo", {"name": "Baseline", "model": "yolov8n"}],
        dataset={"name": "Plates", "test_pattern": r"[05]\.png$"},
    )

    assert folders(later)["Baseline", 0] == first.folder
    assert len(set(folders(later).values())) == 4


@pytest.mark.parametrize(
    "change",
    [
        {"size": 96},
        {"batch": 2},
        {"overrides": {"epochs": 3}},
        {"cfg_options": {"train_cfg.val_interval": 1, "optim_wrapper.optimizer.lr": 0.01}},
        {"dataset": {"test_pattern": r"[16]\.png$"}},
        {"dataset": {"test_pattern": r"[05]\.png$", "drop_classes": ["pit"]}},
        {"dataset": {"test_pattern": r"[05]\.png$", "protocol": "dsl_yolo_neu_det"}},
    ],
)
def test_a_changed_setting_is_another_run(plan, change):
    (first,) = plan().jobs
    first.write_request()

    assert plan(**change).jobs[0].folder != first.folder


def test_an_edited_config_label_or_weights_file_is_another_run(plan, data_root, tmp_path):
    root, config, weights = (
        shutil.copytree(data_root, tmp_path / "data"),
        tmp_path / "own.py",
        tmp_path / "w.pth",
    )
    text = f'_base_ = "mmdefect::baselines/yolov8n.py"\nload_from = {str(weights)!r}\n'
    edits = [
        (weights, "one"),
        (weights, "two"),
        (config, text + "augmentation = dict(mosaic=False)\n"),
        (root / "parts" / "labels" / "part_0001.txt", "0 0.5 0.5 0.2 0.2\n"),
    ]
    config.write_text(text)
    seen = set()
    for path, content in edits:
        path.write_text(content)
        seen.add(plan(root=root, models=["own.py"]).jobs[0].folder)

    assert len(seen) == len(edits)


def test_rows_with_equal_settings_share_a_run(plan, tmp_path):
    (tmp_path / "twin.py").write_text(f"_base_ = {str(find_config('yolov8n'))!r}\n")

    assert len(set(folders(plan(models=["yolov8n", "twin.py"])).values())) == 1


def test_the_command_beats_the_model_the_dataset_and_the_study(plan):
    models = ["yolov8n", {"model": "dsl_yolo", "batch": 8, "epochs": 9}]
    jobs = plan({"epochs": 3}, batch=2, models=models, dataset={"batch": 4, "size": 96}).jobs

    assert [job.bound.train_dataloader.batch_size for job in jobs] == [4, 8]
    assert {(job.bound.preprocessing.size, job.bound.train_cfg.max_epochs) for job in jobs} == {(96, 3)}


def test_a_protocol_reaches_every_model_and_only_its_own_assigner(plan):
    models = ["yolov8n", "yolov10s", "yolov6s", "ssd"]
    jobs = plan(models=models, dataset={"protocol": "yolo_rdm_magnetic_tile"}).jobs

    for job in jobs:
        assert job.bound.optim_wrapper.optimizer.type == "SGD"
        assert job.bound.preprocessing.brightness.std == 48
        assert (job.bound.train_dataloader.batch_size, job.seed) == (16, 0)
        assert job.bound.model.backbone.type != "MogaNet"
    assert [job.bound.model.train_cfg.assigner.get("min_target") for job in jobs] == [0, 0, None, None]
    assert [job.bound.preprocessing.size for job in jobs] == [64, 64, 64, 300]
    assert jobs[0].split.dataset.subset("val") == []


def test_the_saved_request_is_the_whole_config(plan):
    (job,) = plan().jobs
    job.write_request()

    saved = Config.fromfile(request_file(job.folder)).to_dict()
    assert request_file(job.folder).stem == "yolov8n"
    assert {name for name in saved if saved[name] != job.request.get(name)} == {
        "custom_hooks",
        "custom_imports",
    }


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"models": ["yolov8m"]}, "neither a config file nor a model name"),
        ({"size": 100}, "yolov8n on parts: The size must be a multiple of 32"),
        ({"cfg_options": {"augmentation.scael": 0}}, "Did you mean 'scale'"),
        ({"cfg_options": {"randomness.seed": 3}}, "cannot set randomness.seed"),
        ({"dataset": {"published": "nothing"}}, "nor a shipped table"),
    ],
)
def test_bad_settings_are_refused_before_any_run(plan, change, message):
    with pytest.raises(InputError, match=message):
        plan(**change)
