"""The report: one page that needs nothing else, with its figures as files and its numbers as JSON."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from mmdefect.evaluation.assessment import Assessment, ImageSet, Model, assess
from mmdefect.evaluation.curves import RECALLS, f1_curves, precision_curves
from mmdefect.evaluation.results import FORMAT_VERSION, Result, gather
from mmdefect.evaluation.suspects import Suspect, find_suspects
from mmdefect.files import write_atomically, write_json


def publish(
    images: ImageSet, models: Sequence[Model], work_dir: Path | None, *, warnings: Sequence[str] = ()
) -> Result:
    """Assess one model, or compare it with a second. Write the report, unless ``work_dir`` is None."""
    assessments = [assess(images, model) for model in models]
    first, *others = assessments
    result = gather(images, first, others[0] if others else None, list(warnings))
    if work_dir is None:
        return result

    from mmdefect.evaluation import charts, figures  # matplotlib takes half a second to import
    from mmdefect.pages.html import render

    page = work_dir / "report.html"
    page.unlink(missing_ok=True)  # an interrupted run must not leave the last page beside new numbers
    result = replace(result, report=str(page))
    suspects = find_suspects(first.diagnosis)
    write_json(work_dir / "scores.json", asdict(result))
    write_json(work_dir / "details.json", _details(images, first, suspects, charts.THRESHOLDS))
    html = render(
        "evaluation/templates/report.html",
        result=result,
        images=images,
        models=models,
        parts=len(np.unique(first.parts.groups)),
        suspects=len(suspects),
        charted=len(charts.commonest_classes(first)),
        charts=figures.write_charts(work_dir / "figures", images, assessments, result),
        galleries=figures.write_galleries(work_dir / "figures", images, assessments, suspects),
        today=date.today().isoformat(),
    )
    write_atomically(page, html)
    return result


def _details(
    images: ImageSet, assessment: Assessment, suspects: Sequence[Suspect], thresholds: np.ndarray
) -> dict[str, Any]:
    """Return each image's verdict, the doubtful labels and the points of the curves."""
    parts, scores = assessment.parts, assessment.scores
    verdicts = [
        {
            "file": file,
            "labelled": "defective" if defective else "good" if good else "ignored",
            "verdict": "fail" if top >= scores.threshold else "pass",
            "score": top if top >= 0 else None,
        }
        for file, defective, good, top in zip(
            images.files, parts.defective, parts.good, parts.top_scores.tolist(), strict=True
        )
    ]
    doubtful = [
        {
            "file": images.files[each.image],
            "kind": each.kind,
            "class": images.classes[each.label],
            "box": each.box,
            "doubt": each.doubt,
        }
        for each in suspects
    ]

    def by_class(curves: np.ndarray) -> dict[str, list[float]]:
        rows = zip(images.classes, curves, strict=True)
        return {name: curve.tolist() for name, curve in rows if scores.per_class[name].defects}

    precision = precision_curves(assessment.matching, levels=1)[:, 0]
    return {
        "version": FORMAT_VERSION,
        "verdicts": verdicts,
        "doubtful_labels": doubtful,
        "precision_recall": {"recall": RECALLS.tolist(), "precision": by_class(precision)},
        "f1_by_confidence": {
            "threshold": thresholds.tolist(),
            "f1": by_class(f1_curves(assessment.matching, thresholds)),
        },
        "trade_off": parts.trade_off() if parts.good.any() and parts.defective.any() else None,
        "history": list(assessment.model.history),
    }
