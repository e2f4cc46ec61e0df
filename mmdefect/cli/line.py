"""The commands ``export``, ``inspect`` and ``serve``."""

import argparse
from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING

import mmdefect
from mmdefect.cli.common import Commands, add_command, emit, options
from mmdefect.cli.wording import detections_text, rate_text
from mmdefect.pages.wording import counted, percent

if TYPE_CHECKING:
    from mmdefect.evaluation.calibration import Promise
    from mmdefect.line.inspector import Inspection


def add_commands(commands: Commands) -> None:
    """Add this module's commands."""
    add = add_command(
        commands, "export", _export, "Write a verified bundle with calibrated thresholds"
    ).add_argument
    add("run", metavar="RUN", help="a run folder or a checkpoint")
    add("bundle", metavar="BUNDLE", help="the folder to make")
    add(
        "--max-escape",
        metavar="R",
        type=float,
        default=0.05,
        help="defective parts that may pass (default: 0.05)",
    )
    add("--data", help="the run's dataset, if it has moved")

    parser = add_command(
        commands, "inspect", _inspect, "Give each image a verdict: pass, review, fail or error"
    )
    _add_bundle_options(parser)
    parser.add_argument("images", metavar="IMAGES", nargs="+", help="image files or folders")
    parser.add_argument(
        "--watch", action="store_true", help="follow the folders, and judge each new image once"
    )
    parser.add_argument("--draw", metavar="DIR", help="save pictures of the parts that fail or need review")

    parser = add_command(commands, "serve", _serve, "Give verdicts over HTTP, and on a page")
    _add_bundle_options(parser)
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="any but loopback needs MMDEFECT_TOKEN (default: 127.0.0.1)")
    add("--port", metavar="P", type=int, default=8000, help="(default: 8000)")
    add("--max-megabytes", metavar="N", type=float, default=128, help="the largest body (default: 128)")
    add("--max-queue", metavar="N", type=int, default=64, help="the most requests in hand (default: 64)")


def _add_bundle_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bundle", metavar="BUNDLE", help="a folder from `export`")
    parser.add_argument("--log", metavar="FILE", help="append an audit record for each image")
    parser.add_argument(
        "--engine", default="auto", help="openvino, onnxruntime, cuda or tensorrt (default: the fastest)"
    )


def _export(arguments: argparse.Namespace) -> None:
    result = mmdefect.export(**options(arguments))
    parity = result.parity
    lines = [
        f"Verified in {parity.precision} on {counted(parity.images, 'image')}: scores are within "
        f"{parity.score_gap:.1g} of the checkpoint's in {parity.share:.0%} of the inputs.",
        f"{'review':>8}{'fail':>8}  class",
        *(f"{row['review']:>8g}{row['fail']:>8g}  {name}" for name, row in result.thresholds.items()),
        _promise_text(result.promise),
        "On the test images:",
        rate_text("  Escape rate", result.escapes, "defective"),
        rate_text("  False-reject rate", result.false_rejects, "good"),
        rate_text("  Review rate", result.reviews, "tested"),
        rate_text("  Review rate of good parts", result.good_reviews, "good"),
        f"Next: mmdefect inspect {result.bundle} IMAGES",
    ]
    names = {
        "escape_rate": result.escapes,
        "false_reject_rate": result.false_rejects,
        "review_rate": result.reviews,
    }
    emit(arguments, asdict(result) | {name: rate.value for name, rate in names.items()}, "\n".join(lines))


def _promise_text(promise: "Promise") -> str:
    claim = f"with {promise.confidence:.0%} confidence, at most {percent(promise.promised)} of defective parts pass"
    if promise.kept:
        return f"Promise: {claim}."
    have = (
        f"{counted(promise.defective_images, 'defective image')}, worth "
        f"{counted(int(promise.independent_parts), 'independent part')}"
    )
    missed = f", and the model finds nothing in {promise.undetected} of them" if promise.undetected else ""
    return (
        f"Warning: an escape rate of {percent(promise.asked)} cannot be promised. That takes at least "
        f"{promise.parts_needed} defective parts in the validation split. It has {have}{missed}.\n"
        + ("Nothing can be promised." if promise.promised is None else f"What can be promised: {claim}.")
    )


def _inspect(arguments: argparse.Namespace) -> int:
    verdicts: Counter[str] = Counter()

    def show(answer: "Inspection") -> None:
        verdicts[answer.verdict] += 1
        line = answer.to_json()
        notes = () if arguments.json else (detections_text(line["detections"]), answer.error, answer.doubt)
        emit(arguments, line, "  ".join([f"{answer.verdict:6}", str(answer.file), *filter(None, notes)]))

    mmdefect.inspect(**options(arguments), on_verdict=show)
    return int(verdicts["error"] > 0)


def _serve(arguments: argparse.Namespace) -> None:
    mmdefect.serve(**options(arguments))
