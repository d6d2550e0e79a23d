"""hovw-cluster."""

from functools import partial

import click

from hovw_core.params import CLUSTER_SAMPLE, MAX_CLUSTER_SAMPLE

from ._models import check_mode
from ._options import ANY_PATH, stream_options
from ._runner import Command, Stream, open_output, run_stage, say


@click.command("hovw-cluster", cls=Command)
@click.option("--fit", is_flag=True, help="Learn a model from the input, and write that instead.")
@click.option(
    "--bandwidth",
    type=click.FloatRange(min=0, min_open=True),
    metavar="H",
    help="With --fit, the kernel's width in hovw-ted's units; a wider one gives fewer clusters.  "
    "[default: estimated; -v prints it]",
)
@click.option(
    "--sample",
    type=click.IntRange(1, MAX_CLUSTER_SAMPLE),
    default=CLUSTER_SAMPLE,
    show_default=True,
    metavar="N",
    help="With --fit, learn from at most N trees.",
)
@click.option("--model", type=ANY_PATH, metavar="FILE", help="A model from --fit.")
@stream_options
def main(
    stream: Stream, fit: bool, bandwidth: float | None, sample: int, model: str | None
) -> None:
    """Label each tree with its cluster, or learn the clusters.

    Reads the records of hovw-tree. Mean shift with the RBF kernel finds the modes among the
    trees, by the distance of hovw-ted. Any tree, old or new, belongs to its nearest mode.

    \b
    Examples:
      hovw-cluster --fit -v -o clusters.model trees.jsonl
      hovw-cluster --model clusters.model trees.jsonl | jq -r '[.cluster, .id] | @tsv'
    """
    check_mode(stream, fit, model, "bandwidth", "sample")
    if not fit and model is None:
        raise click.UsageError("give --model FILE, or learn one with --fit -o FILE")

    from hovw_core.runtime.cores import cpu_count
    from hovw_core.runtime.modelfile import read_model
    from hovw_core.trees.clusters import Clusters, assign_cluster, learn_clusters
    from hovw_core.trees.forest import TreeChecker

    if model is not None:
        run_stage(stream, partial(assign_cluster, clusters=read_model(model, Clusters.from_bytes)))
        return
    with open_output(stream.output) as output:
        records = stream.map(TreeChecker().checked, local=True)
        clusters = learn_clusters(records, bandwidth, sample, stream.jobs or cpu_count())
        output.write(clusters.to_bytes())
    if stream.verbose:
        say(f"learned {len(clusters.modes):,} clusters at bandwidth {clusters.bandwidth:.4g}")
