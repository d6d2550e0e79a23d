"""The paper's figures 7 and 8. The points are also printed, as a table."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from results import held_out, markdown
from script import run

from hovw_core.evaluation.metric_names import CURVE_METRICS, parse_metric

SWEEPS = {
    "words": ("Words in the codebook, k", "mAP"),
    "bandwidth": ("Bandwidth", "mAP of the first hits, nearest clusters only"),
}


def precision_recall(axes: Axes, out: Path, methods: Sequence[str], folds: Sequence[str]) -> str:
    recalls = [parse_metric(name).level / 100 for name in CURVE_METRICS]
    rows = []
    for method in methods:
        scores = held_out(out, method, folds)
        axes.plot(recalls, [scores[name] for name in CURVE_METRICS], ".-", label=method)
        rows.append([method, *(f"{scores[name]:.3f}" for name in CURVE_METRICS)])
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
    axes.legend(loc="lower left")
    return markdown("Precision by recall", ["Method", *CURVE_METRICS], rows)


def sweep(axes: Axes, out: Path, setting: str, values: Sequence[str], folds: Sequence[str]) -> str:
    scores = [held_out(out, f"{setting}-{value}", folds)["mAP"] for value in values]
    across, up = SWEEPS[setting]
    axes.plot(values, scores, "o-")
    axes.set(xlabel=across, ylabel=up)
    rows = [[value, f"{score:.3f}"] for value, score in zip(values, scores, strict=True)]
    return markdown(f"Sweep of {setting}", [across, up], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the Makefile's OUT")
    parser.add_argument("plot", choices=["precision-recall", *SWEEPS])
    parser.add_argument("lines", nargs="+", metavar="METHOD|VALUE")
    parser.add_argument("--folds", nargs="+", required=True)
    options = parser.parse_args()
    figure = Figure((6.4, 4.2), layout="constrained")
    axes = figure.subplots()
    axes.grid(alpha=0.3)
    if options.plot in SWEEPS:
        table = sweep(axes, options.out, options.plot, options.lines, options.folds)
    else:
        table = precision_recall(axes, options.out, options.lines, options.folds)
    with rc_context({"svg.hashsalt": "hovw", "svg.fonttype": "none"}):
        figure.savefig(options.out / f"{options.plot}.svg", metadata={"Date": None})
    print(table.rstrip())


if __name__ == "__main__":
    run(main)
