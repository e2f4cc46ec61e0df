"""Which charts and galleries a report has, and their files."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Final

from matplotlib.figure import Figure

from mmdefect.data.images import write_image
from mmdefect.evaluation import charts, examples
from mmdefect.evaluation.assessment import Assessment, ImageSet, Model
from mmdefect.evaluation.galleries import Picture, gallery
from mmdefect.evaluation.results import Result
from mmdefect.evaluation.suspects import Suspect
from mmdefect.files import write_atomically
from mmdefect.pages.figures import figure_bytes, new_figure
from mmdefect.pages.fonts import drawable
from mmdefect.progress import progress

Draw = Callable[[Figure], None]
_LOSSES = {"loss_cls": "Class", "loss_bbox": "Box", "loss_dfl": "DFL", "loss_obj": "Objectness"}
WIDE, TALL = (5.2, 3.0), (5.2, 4.2)
FILE_TYPES: Final = ("png", "pdf")


def write_charts(
    folder: Path, images: ImageSet, assessments: Sequence[Assessment], result: Result
) -> dict[str, bytes]:
    """Write each chart that has something to show as SVG, PNG and PDF. Return the SVGs by name."""
    names = [images.classes[label] for label in charts.commonest_classes(assessments[0])]
    texts = [*names, *(each.model.name for each in assessments)]
    planned = _plan(assessments, result, images.classes)
    plain = planned if drawable(names) == names else _plan(assessments, result, drawable(images.classes))
    svgs = {}
    for name, (size, draw) in progress(planned.items(), "Drawing charts"):
        for extension in ("svg", *FILE_TYPES):
            (folder / f"{name}.{extension}").unlink(missing_ok=True)  # an earlier report's
        if draw is None:
            continue
        with new_figure(size, names=texts) as figure:
            draw(figure)
            svgs[name] = figure_bytes(figure, "svg")
            write_atomically(folder / f"{name}.svg", svgs[name])
            if plain is planned:
                figure.set_layout_engine(None)  # laid out once is enough
            elif redraw := plain[name][1]:
                figure.clear()
                redraw(figure)
            for file_type in FILE_TYPES:
                write_atomically(folder / f"{name}.{file_type}", figure_bytes(figure, file_type))
    return svgs


def _plan(
    assessments: Sequence[Assessment], result: Result, names: Sequence[str]
) -> dict[str, tuple[tuple[float, float], Draw | None]]:
    first = assessments[0]
    defects, good = result.escapes.total > 0, result.false_rejects.total > 0
    anything = len(charts.commonest_classes(first)) > 0
    keys = dict.fromkeys(key for epoch in first.model.history for key in epoch)
    losses = {_LOSSES.get(key, key[5:]): _series(first.model, key) for key in keys if key.startswith("loss_")}
    maps = {title: _series(first.model, key) for key, title in (("map50", "mAP50"), ("map50_95", "mAP50-95"))}
    rivals = {each.model.name: _series(each.model, "map50") for each in assessments}
    confusion = partial(charts.confusion, assessment=first, names=names)
    rows: list[tuple[str, tuple[float, float], object, Draw]] = [
        ("precision_recall", TALL, defects, partial(charts.precision_recall, assessment=first, names=names)),
        ("f1_by_confidence", TALL, defects, partial(charts.f1_by_confidence, assessment=first, names=names)),
        ("confusion_counts", TALL, anything, partial(confusion, normalised=False)),
        ("confusion_normalised", TALL, anything, partial(confusion, normalised=True)),
        ("rates_by_confidence", WIDE, defects or good, partial(charts.rates_by_confidence, assessment=first)),
        ("trade_off", WIDE, defects and good, partial(charts.trade_off, assessment=first)),
        (
            "recall_by_size",
            WIDE,
            defects,
            partial(charts.recall_bars, rates=result.recall_by_size, title="Size in pixels"),
        ),
        (
            "recall_by_thinness",
            WIDE,
            defects,
            partial(charts.recall_bars, rates=result.recall_by_thinness, title="Length to width"),
        ),
        (
            "loss",
            WIDE,
            losses,
            partial(charts.by_epoch, series=losses, title="Training loss", fractions=False),
        ),
        (
            "map_by_epoch",
            WIDE,
            all(maps.values()),
            partial(charts.by_epoch, series=maps, title="Validation mAP", fractions=True),
        ),
        (
            "compared_curves",
            WIDE,
            defects and result.comparison,
            partial(charts.compared_curves, assessments=assessments),
        ),
        (
            "compared_by_epoch",
            WIDE,
            result.comparison and all(rivals.values()),
            partial(charts.by_epoch, series=rivals, title="Validation mAP50", fractions=True),
        ),
    ]
    return {name: (size, draw if wanted else None) for name, size, wanted, draw in rows}


def _series(model: Model, key: str) -> Mapping[float, float]:
    return {epoch["epoch"]: epoch[key] for epoch in model.history if epoch.get(key) is not None}


def write_galleries(
    folder: Path, images: ImageSet, assessments: Sequence[Assessment], suspects: Sequence[Suspect]
) -> dict[str, list[Picture]]:
    """Write each gallery's pictures as JPEG files. Return them by gallery."""
    first, *others = assessments
    heat = first.model.heat
    galleries = {
        "misses": gallery(images, [first], examples.misses(images, first)),
        "false_alarms": gallery(images, [first], examples.false_alarms(images, first)),
        "doubtful_labels": gallery(images, [first], examples.doubtful_labels(images, suspects)),
        "detections": gallery(images, [first], examples.typical(images, first)),
        "heat_maps": gallery(
            images, [first], examples.best_detections(images, first) if heat else (), 6, heat
        ),
        "compared": gallery(
            images, assessments, examples.disagreements(images, first, *others) if others else ()
        ),
    }
    for name, pictures in galleries.items():
        for earlier in folder.glob(f"{name}_[1-9].jpg"):
            earlier.unlink()
        for number, picture in enumerate(pictures, 1):
            write_image(folder / f"{name}_{number}.jpg", picture.drawn(images.classes))
    return galleries
