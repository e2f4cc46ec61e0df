"""From the folders of finished runs to a dataset's rows and comparisons."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mmdefect.engine.profiling import Profile, profile
from mmdefect.evaluation.coco import read_results, read_truth
from mmdefect.evaluation.matching import match
from mmdefect.progress import logger, progress
from mmdefect.studies import caveats
from mmdefect.studies.plan import Job, Plan
from mmdefect.studies.results import (
    CURVES,
    RATES,
    SCORES,
    Comparison,
    DatasetResult,
    Row,
    RunScores,
    Spread,
    class_key,
)
from mmdefect.studies.run_files import CURVE, RESULT, TEST, is_done, read_record, request_file
from mmdefect.studies.spec import DatasetSpec, Figures, Published
from mmdefect.studies.statistics import paired_interval, paper_test, resampled_map50

_NO_PAPER = Published(source="nothing", rows={})


def gather(plan: Plan, spec: DatasetSpec, device: str | None, *, idle: bool) -> DatasetResult | None:
    """Summarise a dataset's finished runs, if it has any. Latency is given only if the study is ``idle``."""
    jobs = [job for job in plan.jobs if job.dataset == spec.name]
    tested = {job: json.loads((job.folder / RESULT).read_bytes()) for job in jobs if is_done(job.folder)}
    if not tested:
        return None
    paper, split, first = plan.published.get(spec.name, _NO_PAPER), plan.splits[spec.name], next(iter(tested))
    by_model = {model.name: [job for job in jobs if job.model == model.name] for model in plan.spec.models}
    profiles = {job.model: job for job in tested}
    costs = {name: _profile(job, device) for name, job in progress(profiles.items(), "Timing")}
    rows = [_row(own, tested, costs.get(name), paper, idle) for name, own in by_model.items()]

    side = tested[first]["split"]
    scored = split.dataset.subset(side)
    classes = {
        name: len({each.group for each in scored if label in each.labels[~each.ignored]})
        for label, name in enumerate(split.dataset.classes)
    }
    groups = len({each.group for each in scored if not each.ignored.all()})
    reference = next(row for row in rows if row.name == plan.spec.reference)
    resampled = {(job.model, job.seed): _resample(job) for job in progress(tested, "Resampling") if rows[1:]}
    return DatasetResult(
        name=spec.name,
        caveats=caveats.of_dataset(spec, plan.overrides, tested[first], len(jobs) - len(tested)),
        description=caveats.describe_split(spec, split, tested[first]),
        curve_images="test" if (first.folder / CURVE).exists() else "validation",
        classes=classes,
        rows=rows,
        reference=reference.name,
        comparisons=[
            _compare(row, reference, resampled, groups, paper) for row in rows if row is not reference
        ],
        published_source=None if paper is _NO_PAPER else paper.source,
        latency_device=next((each.device for each in costs.values() if each and idle), None),
    )


def _profile(job: Job, device: str | None) -> Profile | None:
    classes, size = len(job.split.dataset.classes), job.bound.preprocessing.size
    try:
        return profile(request_file(job.folder), classes=classes, size=size, device=device)
    except Exception as error:  # a user's own block can fail in any way, and its scores still count
        logger.warning("warning: %s could not be sized and timed: %s", job.model, error)
        return None


def _row(
    jobs: Sequence[Job], tested: Mapping[Job, Any], cost: Profile | None, paper: Published, idle: bool
) -> Row:
    job = jobs[0]
    runs = [_run(each, tested[each], paper) for each in jobs if each in tested]
    keys = [*SCORES, *RATES, *map(class_key, job.split.dataset.classes)]
    return Row(
        name=job.model,
        config=job.config,
        setup=caveats.describe_setup(job.bound),
        planned_seeds=[each.seed for each in jobs],
        runs=runs,
        scores={key: Spread.of(run.scores[key] for run in runs) for key in keys},
        costs={
            "parameters": cost.parameters_folded if cost else None,
            "gflops": cost.gflops if cost else None,
            "latency_ms": cost.latency_ms if cost and idle else None,
        },
        published=_in_our_units(_figures(paper, job.model, job.config)),
    )


def _run(job: Job, result: Mapping[str, Any], paper: Published) -> RunScores:
    scores = {key: result[key] for key in (*SCORES, *RATES)}
    scores |= {class_key(name): each["ap50"] for name, each in result["per_class"].items()}
    curve = job.folder / CURVE
    epochs = (
        json.loads(curve.read_bytes())["epochs"] if curve.exists() else read_record(job.folder)["history"]
    )
    curves = {key: {row["epoch"]: row[key] for row in epochs if row.get(key) is not None} for key in CURVES}
    published = _in_our_units(_figures(paper, f"{job.model}, seed {job.seed}"))
    return RunScores(job.seed, job.folder, scores, curves, published)


def _figures(paper: Published, *names: str) -> Figures:
    return next((paper.rows[name] for name in names if name in paper.rows), Figures())


def _in_our_units(figures: Figures) -> dict[str, float]:
    units = dict.fromkeys(SCORES, 0.01) | {"parameters": 1e6, "gflops": 1, "latency_ms": 1}
    given = figures.model_dump(exclude_none=True)
    values = {key: given[key] * unit for key, unit in units.items() if key in given}
    values |= {class_key(name): value / 100 for name, value in figures.ap50.items()}
    return {key: round(value, 9) for key, value in values.items()}


def _resample(job: Job) -> np.ndarray:
    truth = read_truth(job.folder / TEST / "truth.json")
    found = read_results(job.folder / TEST / "predictions.json", truth)
    group_of = {sample.file: sample.group or sample.file for sample in job.split.dataset.samples}
    groups = np.unique([group_of[str(image.file_name)] for image in truth.images], return_inverse=True)[1]
    return resampled_map50(match(truth.truth, found, len(truth.classes)), groups)


def _compare(
    row: Row, reference: Row, resampled: Mapping[tuple[str, int], np.ndarray], groups: int, paper: Published
) -> Comparison:
    theirs = {run.seed: run for run in reference.runs}
    pairs = [(run, theirs[run.seed]) for run in row.runs if run.seed in theirs]
    finals = np.array([[run.scores["map50"] for run in pair] for pair in pairs], float).reshape(-1, 2)
    draws = np.array(
        [resampled[row.name, run.seed] - resampled[reference.name, run.seed] for run, _ in pairs]
    )

    curves = [[pair[side].curves["map50"] for pair in pairs] for side in (0, 1)]
    epochs = sorted(set.intersection(*(set(curve) for side in curves for curve in side))) if pairs else []
    means = [[float(np.mean([curve[epoch] for curve in side])) for epoch in epochs] for side in curves]
    same_reference = paper.reference in (reference.name, reference.config)
    figures = _figures(paper, row.name, row.config) if same_reference else Figures()
    return Comparison(
        model=row.name,
        interval=paired_interval(finals[:, 0] - finals[:, 1], draws, groups),
        by_epoch=paper_test(*means),
        by_seed=paper_test(*finals.T.tolist()),
        published_p=figures.p,
        published_d=figures.d,
    )
