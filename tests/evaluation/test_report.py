import json
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

import mmdefect
from mmdefect.data.images import read_image, write_image
from mmdefect.evaluation.assessment import ImageSet, Model, Repeat
from mmdefect.evaluation.coco import write_results, write_truth
from mmdefect.evaluation.report import publish
from mmdefect.evaluation.tables import Found, Truth

CLASSES = ["划痕 긁힘", "خدش", "<img src=x onerror=alert(1)>", r"$\bad{$ {{ 7*7 }}", "_=1+1", "รอยขีด"]


def simulated(labelled, detected, count, classes, seed=0, side=60):
    """Every fourth part is good. The model makes every kind of error."""
    random = np.random.default_rng(seed)
    samples, detections = [], []
    for number in range(count):
        label, box = number // 4 % classes, np.array([5, 5, side * 0.8, side * (0.3 + number % 3 / 4)])
        rows = [(label, *box)] if number % 4 else []
        samples.append(labelled(*rows, group=str(number // 2), file=f"детали/&lt;{number}&gt; 'é'.png"))
        found = [
            (
                (label + (random.random() < 0.1)) % classes,
                *(box + random.normal(0, 2, 4)),
                random.uniform(0.2, 1),
            )
        ]
        found = found * random.choice([0, 1, 1, 1, 1, 1, 1, 2]) if rows else found * (random.random() < 0.3)
        detections.append(detected(*found))
    return samples, detections


@pytest.fixture(scope="module")
def report(tmp_path_factory, labelled, detected):
    folder = tmp_path_factory.mktemp("report")
    samples, detections = simulated(labelled, detected, 120, len(CLASSES))
    for sample in samples:  # 12-bit, which would be black if it were shown as it is
        write_image(
            folder / "images" / sample.file,
            np.arange(0, 4000, 40, np.uint16).repeat(100).reshape(100, 100, 1),
        )
    write_truth(folder / "truth.json", samples, CLASSES)
    write_results(folder / "ours.json", Found.of(detections))
    write_results(
        folder / "theirs.json", Found.of(simulated(labelled, detected, 120, len(CLASSES), seed=1)[1])
    )
    files = folder / "truth.json", folder / "ours.json"
    return mmdefect.score(
        *files, threshold=0.4, compare=folder / "theirs.json", work_dir=folder / "out"
    ), folder / "out"


@pytest.fixture(scope="module")
def page(browser, report, tmp_path_factory):
    """The report alone in a folder, in a browser without a network."""
    alone = tmp_path_factory.mktemp("alone") / "report.html"
    shutil.copy(report[0].report, alone)
    page = browser.new_page(offline=True, viewport={"width": 1280, "height": 720})
    page.incidents = []
    page.on("request", lambda request: request.url == alone.as_uri() or page.incidents.append(request.url))
    page.on("console", lambda message: page.incidents.append(message.text))
    page.goto(alone.as_uri())
    return page


def cells(page, selector):
    return [
        [cell.strip() for cell in row.split("\t")] for row in page.locator(f"{selector} tr").all_inner_texts()
    ]


def test_the_page_asks_for_nothing_and_every_picture_and_link_works(page):
    assert page.incidents == []
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 9
    assert page.evaluate(
        "[...document.querySelectorAll('a, use')].every(each => document.querySelector(each.getAttribute('href')))"
    )
    for gallery in ("misses", "false_alarms", "doubtful_labels", "detections", "compared"):
        assert page.locator(f"#{gallery} image").count() > 0


def test_names_in_any_script_and_with_markup_stay_text(page, report):
    assert [row[0] for row in cells(page, "#per_class tbody")] == CLASSES
    assert page.locator("script, [onerror]").count() == 0
    assert re.search(r"детали/&lt;\d+&gt; 'é'\.png", page.inner_text("#misses"))
    assert {"划痕 긁힘", "รอยขีด"} <= set(page.locator(".examples text").all_text_contents())
    for chart in ("confusion_counts", "precision_recall"):
        text = "".join(ElementTree.parse(report[1] / "figures" / f"{chart}.svg").getroot().itertext())
        assert all(name[:10] in text for name in CLASSES)


def test_the_numbers_on_the_page_are_the_results_and_agree_with_each_other(page, report):
    result, folder = report
    (total,) = cells(page, "#per_class tfoot")
    defects, detections = cells(page, "#defect_outcomes"), cells(page, "#detection_outcomes")
    verdicts = [
        (row["labelled"], row["verdict"])
        for row in json.loads((folder / "details.json").read_bytes())["verdicts"]
    ]

    assert total[1:4] == [defects[-1][1], detections[-1][1], defects[1][1]]
    assert total[4:] == [
        f"{each:.1%}" for each in (result.precision, result.recall, result.f1, result.map50, result.map50_95)
    ]
    assert [page.inner_text(f"#{name} b") for name in ("f1", "map50", "threshold")] == [
        total[6],
        total[7],
        "0.400",
    ]
    assert f"{verdicts.count(('defective', 'pass'))} of 90 defective passed" in page.inner_text(
        "#escape_rate"
    )
    assert f"{verdicts.count(('good', 'fail'))} of 30 good failed" in page.inner_text("#false_reject_rate")
    assert "120 images in 60 groups" in page.inner_text("#size")
    scores = [
        float(text)
        for text in page.locator("#misses text, #false_alarms text").all_text_contents()
        if text[:2] == "0."
    ]
    assert min(scores) >= 0.4


@pytest.mark.parametrize(("media", "width"), [("screen", 1280), ("screen", 420), ("print", 695)])
def test_nothing_runs_off_the_side_of_a_screen_or_an_a4_page(page, media, width):
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 720})
    overflow = page.evaluate("document.documentElement.scrollWidth - innerWidth")
    signed = page.is_visible(".signature")
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 1280, "height": 720})

    assert overflow <= 0
    assert signed == (media == "print")


def test_figures_are_also_files(report):
    figures = report[1] / "figures"

    assert {path.suffix for path in figures.glob("trade_off.*")} == {".svg", ".png", ".pdf"}
    assert read_image(figures / "precision_recall.png").shape[1] > 1000
    assert 80 < read_image(figures / "compared_1.jpg")[30:].mean() < 180


def test_a_later_report_leaves_no_figure_of_the_earlier_one_and_no_rate_without_parts(
    report, tmp_path, labelled
):
    shutil.copytree(report[1], tmp_path / "out")
    (tmp_path / "out/figures/mine.png").touch()
    write_truth(tmp_path / "good.json", [labelled()], CLASSES)
    (tmp_path / "none.json").write_text("[]")

    mmdefect.score(tmp_path / "good.json", tmp_path / "none.json", work_dir=tmp_path / "out")

    assert {path.stem for path in (tmp_path / "out/figures").iterdir()} == {"mine", "rates_by_confidence"}
    assert "Escape rate <b>unknown</b>" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_the_page_stays_under_10_mb_with_noise_many_classes_and_long_names(tmp_path, labelled, detected):
    classes = [f"{number} {'long ' * 500}" for number in range(1000)]
    samples, detections = simulated(labelled, detected, 3000, 40, side=400)
    noise = np.random.default_rng(0).choice(np.uint8([0, 255]), (480, 480, 3))
    files, groups = [f"{'deep/' * 800}{i}.png" for i in range(3000)], [None] * 3000
    images = ImageSet("noise", "test", classes, files, groups, Truth.of(samples), lambda _: noise)
    history = [{"epoch": i, "loss_cls": 1 / i, "map50": i % 7 / 7, "map50_95": 0.1} for i in range(1, 5000)]
    seen = dict.fromkeys(range(2000), Repeat("copy", files[0]))
    models = [
        Model(name, Found.of(detections), threshold, "", {}, history, seen, lambda _: np.zeros((480, 480)))
        for name, threshold in (("first", 0.4), ("second", 0.6))
    ]

    publish(images, models, tmp_path)

    assert len(list((tmp_path / "figures").glob("*.jpg"))) == 36  # every gallery is full
    assert (tmp_path / "report.html").stat().st_size < 10_000_000
