import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmdefect
from mmdefect.cli.main import main

BOX = [10, 10, 20, 20]
TRUTH = {
    "images": [{"id": 7, "file_name": "a.png"}, {"id": 3, "file_name": "b.png"}],
    "categories": [{"id": 9, "name": "划痕"}, {"id": 2, "name": "pit"}],
    "annotations": [{"id": 1, "image_id": 7, "category_id": 9, "bbox": BOX}],
}
HIT = {"image_id": 7, "category_id": 9, "bbox": BOX, "score": 0.2}


def saved(folder, truth=TRUTH, results=(HIT,), encoding="utf-8"):
    folder.mkdir(exist_ok=True)
    for name, content in (("truth", truth), ("results", results)):
        (folder / f"{name}.json").write_text(json.dumps(content, ensure_ascii=False), encoding=encoding)
    return str(folder / "truth.json"), str(folder / "results.json")


@given(st.integers(0, 2**32))
def test_files_score_as_in_pycocotools_with_unordered_ids_and_decimal_boxes(
    tmp_path_factory, pycocotools_aps, seed
):
    random = np.random.default_rng(seed)

    def row():  # tenths put overlaps within a rounding error of the thresholds
        box = (np.append(random.integers(1, 3, 2), random.integers(1, 5, 2)) / 10).tolist()
        return {
            "image_id": int(random.choice([7, 3])),
            "category_id": int(random.choice([9, 2])),
            "bbox": box,
        }

    annotations = [{**row(), "id": i, "area": 1, "iscrowd": int(i > 10)} for i in range(1, 13)]
    truth, results = (
        {**TRUTH, "annotations": annotations},
        [{**row(), "score": random.integers(4) / 4} for _ in range(30)],
    )

    result = mmdefect.score(*saved(tmp_path_factory.mktemp("coco"), truth, results), report=False)

    aps = pycocotools_aps(truth, results)
    assert result.map50_95 == pytest.approx(aps[aps >= 0].mean(), abs=1e-9)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_names_follow_their_ids_in_any_unicode_file(tmp_path, encoding):
    result = mmdefect.score(*saved(tmp_path, encoding=encoding), report=False)

    assert {name: row.ap50 for name, row in result.per_class.items()} == {"pit": None, "划痕": 1}


def test_a_roboflow_export_keeps_its_first_annotation_and_its_parent_class_apart(tmp_path):
    categories = [{"id": 0, "name": "pit"}, {"id": 9, "name": "pit"}]
    truth = {**TRUTH, "categories": categories, "annotations": [{**TRUTH["annotations"][0], "id": 0}]}

    result = mmdefect.score(*saved(tmp_path, truth), report=False)

    assert (list(result.per_class), result.map50) == (["pit (0)", "pit (9)"], 1)
    assert "id 0" in result.warnings[0]


def test_the_scored_images_never_choose_the_threshold_but_validation_files_do(tmp_path):
    files = saved(tmp_path)
    others = {**TRUTH, "images": [{"id": 7, "file_name": "c.png"}]}

    default = mmdefect.score(*files, report=False)
    chosen = mmdefect.score(
        *files, val=saved(tmp_path / "val", others, [{**HIT, "score": 0.3}]), report=False
    )
    reused = mmdefect.score(*files, val=files, report=False)

    assert (default.threshold, default.escape_rate) == (0.25, 1)
    assert (chosen.threshold, chosen.escape_rate, chosen.warnings) == (0.15, 0, [])
    assert "chose the threshold" in reused.warnings[0]


def test_the_command_prints_what_it_saves_and_needs_no_images(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    assert main(["score", *saved(tmp_path, results=[]), "--json"]) == 0

    printed = json.loads(capsys.readouterr().out)
    assert printed == json.loads(Path("work_dirs/score/results/scores.json").read_bytes())
    assert [printed[key] for key in ("map50", "precision", "escape_rate", "false_reject_rate")] == [
        0,
        None,
        1,
        0,
    ]
    assert "--images" in Path(printed["report"]).read_text(encoding="utf-8")


def test_the_text_says_unknown_for_a_rate_without_parts(tmp_path, capsys):
    main(["score", *saved(tmp_path, {**TRUTH, "annotations": []}), "--no-report"])

    assert "Escape rate unknown" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("truth", "results", "message"),
    [
        ([HIT], TRUTH, "truth first"),
        (TRUTH, TRUTH, "Results are a list"),
        (
            TRUTH,
            [HIT, {**HIT, "image_id": "a"}],
            "image_id 'a'. Use the ids in truth.json: 3, 7",
        ),
        (TRUTH, [{**HIT, "category_id": 0}], "category_id 0"),
        (TRUTH, [{**HIT, "score": 87}], "$[0].score"),
        (TRUTH, [{**HIT, "score": float("nan")}], "without NaN"),
        (TRUTH, TRUTH["annotations"], "field `score`"),
        (TRUTH, [HIT, {**HIT, "bbox": [1, 2, 3]}], "$[1].bbox"),
        (TRUTH, [{**HIT, "bbox": [9, 9, -3, 3]}], "$[0].bbox[2]"),
        ({**TRUTH, "images": TRUTH["images"] * 2}, [], "2 images have the id"),
        ({**TRUTH, "images": []}, [], "lists no images"),
        ({**TRUTH, "categories": [{"name": "pit"}]}, [], "field `id`"),
    ],
)
def test_a_file_that_cannot_be_scored_gets_one_message(tmp_path, capsys, truth, results, message):
    assert main(["score", *saved(tmp_path, truth, results), "--no-report"]) == 2

    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert str(tmp_path) in line


@pytest.mark.parametrize(
    "content", [b"", b'[{"image_id": 7', b'[{"a":' + b"[" * 100_000, b"\xff\xd8\xff"], ids=range(4)
)
def test_broken_json_is_refused(tmp_path, content):
    truth, results = saved(tmp_path)
    Path(results).write_bytes(content)

    with pytest.raises(mmdefect.InputError, match="not valid JSON"):
        mmdefect.score(truth, results, report=False)


def test_a_threshold_in_percent_is_refused_as_it_would_pass_every_part(tmp_path):
    with pytest.raises(mmdefect.InputError, match="from 0 to 1"):
        mmdefect.score(*saved(tmp_path), threshold=25, report=False)


def test_the_report_never_overwrites_the_results(tmp_path):
    truth, results = saved(tmp_path)

    with pytest.raises(mmdefect.InputError, match="would overwrite"):
        mmdefect.score(truth, Path(results).rename(tmp_path / "scores.json"), work_dir=tmp_path)
