"""The commands ``test``, ``score`` and ``predict``."""

import argparse
import os
from dataclasses import asdict
from typing import TYPE_CHECKING

from mmdefect.cli.common import Commands, add_command, add_config_options, emit, options
from mmdefect.cli.wording import detections_text, rate_text
from mmdefect.pages.wording import counted, percent

if TYPE_CHECKING:
    from mmdefect.evaluation.results import Result

_RUN = "a run folder or a checkpoint"


def add_commands(commands: Commands) -> None:
    parser = add_command(
        commands, "test", run_test, "Score a run on images that it never saw, and write a report"
    )
    parser.add_argument("run", metavar="RUN", help=_RUN)
    _add_test_options(parser)

    parser = add_command(commands, "score", _score, "Score any detector's COCO results, and write a report")
    parser.add_argument("truth", metavar="TRUTH.json", help="a COCO annotation file")
    parser.add_argument("results", metavar="RESULTS.json", help="a COCO results file")
    _add_report_options(parser, "0.25", "work_dirs/score/RESULTS")
    parser.add_argument(
        "--val", nargs=2, metavar=("TRUTH", "RESULTS"), help="choose the threshold on these validation files"
    )
    parser.add_argument(
        "--compare", metavar="RESULTS", help="a second detector's results, to show side by side"
    )
    parser.add_argument("--compare-threshold", type=float, metavar="T", help="its threshold (default: 0.25)")
    parser.add_argument("--images", metavar="DIR", help="where the images are, for the report's pictures")

    parser = add_command(commands, "predict", _predict, "Find defects in images")
    parser.add_argument("run", metavar="RUN", help=_RUN)
    parser.add_argument("images", metavar="IMAGES", nargs="+", help="image files or folders")
    parser.add_argument(
        "--threshold", type=float, metavar="T", help="the lowest score to report (default: the run's)"
    )
    parser.add_argument("--draw", metavar="DIR", help="save the images here, with their detections drawn")
    parser.add_argument(
        "--heatmap", action="store_true", help="also save heat maps, in --draw or RUN/predict"
    )
    parser.add_argument("--heatmap-class", metavar="NAME", help="a heat map of this class alone")
    parser.add_argument(
        "--heatmap-detection", type=int, metavar="N", help="a heat map of the Nth best detection alone"
    )
    _add_device(parser)


def tool_parser() -> argparse.ArgumentParser:
    """Return the parser of ``tools/test.py``: ``test`` with OpenMMLab's usual arguments."""
    parser = argparse.ArgumentParser(description="Test a checkpoint, and write a report.")
    parser.add_argument("config", metavar="CONFIG", help="the config that the checkpoint was trained with")
    parser.add_argument("run", metavar="CHECKPOINT", help=_RUN)
    _add_test_options(parser)
    add_config_options(parser)
    parser.add_argument("--launcher", choices=["none", "pytorch", "slurm"], default="none")
    parser.add_argument("--local_rank", "--local-rank", type=int, help=argparse.SUPPRESS)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    return parser


def _add_test_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", help="another dataset, or the run's own if it has moved")
    parser.add_argument("--split-file", metavar="CSV", help="score the test rows of this split")
    parser.add_argument("--groups", help="which images of --data show one part: a CSV, a pattern or `none`")
    parser.add_argument(
        "--assume-good", action="store_true", help="images in --data without labels are good parts"
    )
    parser.add_argument("--compare", metavar="RUN", help="a second run, to show side by side")
    parser.add_argument(
        "--show-dir", metavar="DIR", help="save every scored image here, labels beside detections"
    )
    _add_report_options(parser, "the run's", "RUN/test")
    _add_device(parser)


def _add_report_options(parser: argparse.ArgumentParser, threshold: str, folder: str) -> None:
    parser.add_argument(
        "--threshold", type=float, metavar="T", help=f"the lowest score that counts (default: {threshold})"
    )
    parser.add_argument("--work-dir", metavar="DIR", help=f"where the report goes (default: {folder})")
    parser.add_argument("--no-report", dest="report", action="store_false", help="only print the scores")


def _add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: a GPU if there is one)")


def run_test(arguments: argparse.Namespace) -> None:
    """Run ``test`` and print its result, in the first process only."""
    from mmdefect.engine.testing import test

    result = test(**{name: value for name, value in options(arguments).items() if name != "local_rank"})
    if os.environ.get("RANK", "0") == "0":
        emit(arguments, asdict(result), summary(result))


def _score(arguments: argparse.Namespace) -> None:
    from mmdefect.evaluation.api import score

    result = score(**options(arguments))
    emit(arguments, asdict(result), summary(result))


def _predict(arguments: argparse.Namespace) -> None:
    from mmdefect.engine.prediction import Prediction, predict

    def show(prediction: Prediction) -> None:
        line = prediction.to_json()
        emit(arguments, line, f"{prediction.file}: {detections_text(line['detections']) or 'nothing found'}")

    predict(**options(arguments), on_prediction=show)


def summary(result: "Result") -> str:
    """Return the main figures as text."""
    rows = [
        (name, row.defects, row.precision, row.recall, row.f1, row.ap50, row.ap50_95)
        for name, row in result.per_class.items()
    ]
    defects = sum(result.defect_outcomes.values())
    rows.append(
        (
            "(mean of classes)",
            defects,
            result.precision,
            result.recall,
            result.f1,
            result.map50,
            result.map50_95,
        )
    )
    split = "" if result.split == "all" else f"{result.split} "
    lines = [
        f"{result.model} on {counted(result.images, f'{split}image')} of {result.dataset}",
        "".join(f"{title:>10}" for title in ("defects", "precision", "recall", "F1", "AP50", "AP50-95"))
        + "  class",
        *(
            f"{count:>10}{''.join(f'{percent(each):>10}' for each in figures)}  {name}"
            for name, count, *figures in rows
        ),
        rate_text("Escape rate", result.escapes, "defective"),
        rate_text("False-reject rate", result.false_rejects, "good"),
        f"Threshold {result.threshold:.3f}, {result.threshold_origin}",
    ]
    if other := result.comparison:
        gap = other.map50_difference
        spread = (
            ""
            if gap.low is None or gap.high is None
            else f" (95% interval of the difference: {100 * gap.low:+.1f} to {100 * gap.high:+.1f} points)"
        )
        lines.append(
            f"mAP50 {percent(result.map50)} against {percent(other.scores.map50)} for {other.model}{spread}"
        )
    lines += [f"Warning: {warning}" for warning in result.warnings]
    return "\n".join([*lines, f"Report: {result.report}"] if result.report else lines)
