import json
import shutil

import pytest

import mmdefect
from mmdefect.cli.main import main
from mmdefect.data.images import read_image, write_image
from mmdefect.data.reading import read_dataset
from mmdefect.geometry.boxes import box_ious


@pytest.fixture
def photos(generated_parts, tmp_path):
    """A good part and one with several defects, under one name in two folders."""
    for folder, number in (("a", 200), ("b", 203)):
        (tmp_path / "photos" / folder).mkdir(parents=True)
        shutil.copy(generated_parts / f"images/part_{number:04}.png", tmp_path / "photos" / folder / "件.png")
    return tmp_path / "photos"


def test_each_image_gets_a_line_and_a_drawing_of_its_own(trained_run, photos, tmp_path, capsys):
    assert (
        main(
            ["predict", str(trained_run), str(photos), "--json", "--heatmap", "--draw", str(tmp_path / "out")]
        )
        == 0
    )

    good, defective = map(json.loads, capsys.readouterr().out.splitlines())
    assert (good["file"], good["detections"]) == (str(photos / "a/件.png"), [])
    assert set(defective["detections"][0]) == {"class", "score", "box"}
    assert read_image(tmp_path / "out/a/件.png").shape == (480, 480, 1)  # no colour: nothing is drawn
    assert (
        read_image(tmp_path / "out/b/件.png").shape
        == read_image(tmp_path / "out/b/件.heatmap.png").shape
        == (480, 480, 3)
    )


def test_boxes_are_in_the_pixels_of_a_large_oblong_image(trained_run, generated_parts, tmp_path):
    dataset = read_dataset(generated_parts)
    sample = next(
        each for each in dataset.samples[200:] if each.labels.tolist() == [2] and each.boxes[0, 3] < 70
    )
    write_image(tmp_path / "large.png", read_image(dataset.path(sample))[:72].repeat(5, 0).repeat(5, 1))

    (prediction,) = mmdefect.predict(trained_run, tmp_path / "large.png")

    assert prediction.to_json()["detections"][0]["class"] == "stain"
    assert box_ious(prediction.detections.boxes[:1], sample.boxes * 5) > 0.6


def test_a_threshold_replaces_the_runs(trained_run, photos):
    usual, low = (
        mmdefect.predict(trained_run, photos / "b", threshold=each)[0].detections for each in (None, 0.002)
    )

    assert usual.scores.min() >= json.loads((trained_run / "run.json").read_bytes())["threshold"]
    assert len(low) > len(usual)


def test_an_unreadable_image_is_an_error_and_the_others_are_still_judged(trained_run, photos, capsys):
    (photos / "a/件.png").write_bytes((photos / "b/件.png").read_bytes()[:900])

    assert main(["predict", str(trained_run), str(photos), "--json"]) == 2

    printed = capsys.readouterr()
    assert [json.loads(line)["file"] for line in printed.out.splitlines()] == [str(photos / "b/件.png")]
    assert str(photos / "a/件.png") in printed.err


def test_a_drawing_never_overwrites_its_photo(trained_run, photos):
    with pytest.raises(mmdefect.InputError, match="would overwrite"):
        mmdefect.predict(trained_run, photos, draw=photos)


def test_a_heat_map_of_a_detection_is_made_only_where_there_is_one(trained_run, photos, tmp_path):
    good, defective = mmdefect.predict(trained_run, photos, draw=tmp_path / "out", heatmap_detection=1)

    assert good.heatmap is None
    assert defective.heatmap.exists()


def test_a_heat_map_of_an_unknown_class_is_refused(trained_run, photos):
    with pytest.raises(mmdefect.InputError, match="Did you mean 'pit'"):
        mmdefect.predict(trained_run, photos, heatmap_class="pits")
