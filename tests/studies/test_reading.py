import shutil

import cv2
import numpy as np
import pytest

import mmdefect
from mmdefect.errors import InputError
from mmdefect.studies.plan import make_plan
from mmdefect.studies.reading import find_study, read_published, read_study, shipped_studies
from mmdefect.studies.spec import Overrides

LEAST = "models: [yolov8n]\ndatasets: [parts]\n"


def read(tmp_path, text):
    (tmp_path / "study.yaml").write_text(text, encoding="utf-8")
    return read_study(tmp_path / "study.yaml")


def test_two_lines_make_a_study_with_three_seeds(tmp_path):
    spec = read(tmp_path, LEAST)

    assert (spec.seeds, spec.reference, spec.datasets[0].name) == ([0, 1, 2], "yolov8n", "parts")


def test_options_get_their_types_and_names_stay_text(tmp_path):
    options = "cfg_options: {a: 1e-3, b: False, c: null, d: [1, x], e: {type: SGD}}\n"
    spec = read(tmp_path, options + "models: [yolov8n]\ndatasets: [{path: 010, drop_classes: [no]}]")

    assert spec.cfg_options == {"a": 0.001, "b": False, "c": None, "d": [1, "x"], "e": {"type": "SGD"}}
    assert (spec.datasets[0].path, spec.datasets[0].drop_classes) == ("010", ["no"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must hold the keys models and datasets"),
        ("models: [yolov8n", "not valid YAML"),
        ("models: [yolov8n]", "datasets: Field required"),
        (LEAST + "epoch: 3", r"no key 'epoch'. Did you mean 'epochs'\?$"),
        (LEAST + "epochs: many", "epochs: .*, not 'many'"),
        (LEAST + "epochs: 1\nepochs: 2", "given twice"),
        (LEAST + "seeds: 3", "seeds: Input should be a valid list"),
        (LEAST + "version: 2", "version"),
        (LEAST + "reference: other", "not the name of a model here"),
        ("models: [ssd, ssd]\ndatasets: [a]", "'ssd' is there 2 times"),
        ("models: [ssd]\ndatasets: [a b, a-b]", "'a-b' is there 2 times"),
        ("models: [ssd]\ndatasets: [a, {path: b, test_pattern: '('}]", "datasets, entry 2, test_pattern"),
        ("models: [ssd]\ndatasets: [{path: a, split_file: s, fractions: [1, 0, 0]}]", "keep one"),
        (
            "models: [ssd]\ndatasets: [{path: a, groups: g, augment: {total: 9, order: before_split}}]",
            "at random",
        ),
        (
            "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "20,000|alias",
        ),
    ],
)
def test_a_faulty_file_gets_a_message_that_names_it(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"study\.yaml.*(?:{message})"):
        read(tmp_path, text)


@pytest.mark.parametrize("name", shipped_studies())
def test_a_shipped_study_names_only_what_ships(name):
    known = {entry.name for entry in mmdefect.models()}
    path = find_study(name)[1]
    spec = read_study(path)

    assert find_study(path)[0] == name
    assert {model.model for model in spec.models} <= known
    for dataset in spec.datasets:
        assert dataset.path in ("neu-det", "magnetic-tile", "gc10-det")
        assert dataset.protocol in known or name.startswith("cpu/")
        assert dataset.leaks == ("leaking" in name or "paper's order" in dataset.name)
        rows = read_published(dataset.published, path.parent).rows
        names = [{each.model, f"{each.name}, seed 35"} for each in spec.models]
        assert sum(each.isdisjoint(rows) for each in names) <= 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "runs", "sides", "classes"),
    [
        ("cpu/neu_det", 15, [1440, 0, 360], 6),
        ("dsl_yolo/ablation_neu_det", 24, [1440, 180, 180], 6),
        ("yolo_rdm/comparison_neu_det", 27, [1204, 0, 301], 5),
        ("yolo_rdm/ablation_tile_leaking", 24, [1456, 0, 364], 5),
    ],
)
def test_whole_groups_come_close_to_the_papers_split_sizes(real_data, tmp_path, name, runs, sides, classes):
    plan = make_plan(find_study(name)[1], real_data, tmp_path, Overrides())

    dataset = plan.jobs[0].split.dataset
    assert (len(plan.jobs), len(dataset.classes)) == (runs, classes)
    assert [len(dataset.subset(side)) for side in ("train", "val", "test")] == pytest.approx(sides, abs=25)


def test_gc10_is_read_from_its_real_labels_and_split_anew(real_data, tmp_path):
    root, random = tmp_path / "gc10-det", np.random.default_rng(0)
    shutil.copytree(real_data / "gc10-det", root, copy_function=shutil.copyfile)
    for side in root.glob("*/labels"):
        side.parent.chmod(0o755)
        (side.parent / "images").mkdir()
        for label in side.iterdir():
            picture = random.integers(256, size=(32, 64), dtype=np.uint8)
            cv2.imwrite(str(side.parent / "images" / f"{label.stem}.jpg"), picture)

    plan = make_plan(find_study("dsl_yolo/comparison_gc10_det")[1], tmp_path, tmp_path / "work", Overrides())

    dataset, config = plan.jobs[0].split.dataset, plan.jobs[0].bound
    boxes = np.bincount(np.concatenate([sample.labels for sample in dataset.samples]))
    assert dataset.classes[:2] == ("crease", "crescent_gap")
    assert boxes.tolist() == [72, 263, 344, 569, 324, 83, 884, 143, 352, 506]
    assert [len(dataset.subset(side)) for side in ("train", "val", "test")] == pytest.approx(
        [1824, 228, 228], abs=8
    )
    assert (config.preprocessing.size, config.train_cfg.max_epochs, config.train_dataloader.batch_size) == (
        640,
        200,
        8,
    )
