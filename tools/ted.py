"""hovw-ted."""

from collections.abc import Callable, Iterable
from typing import Any, BinaryIO

import click

from hovw_core.errors import HovwError

from ._options import ANY_PATH, output_option, pass_stream, skip_bad_option, verbose_option
from ._runner import Command, Stream, open_output, progress


@click.command("hovw-ted", cls=Command)
@click.argument("trees", type=ANY_PATH, required=False)
@click.argument("other", type=ANY_PATH, required=False)
@click.option(
    "--distance",
    type=click.Choice(["ordered", "unordered"]),
    default="ordered",
    show_default=True,
    help="The paper's distance, or one from 0 to 2 that ignores the order of siblings and weighs "
    "shapes by their size.",
)
@click.option(
    "--engine",
    type=click.Choice(["native", "apted"]),
    default="native",
    show_default=True,
    help="apted is the slow reference for the ordered distance.",
)
@click.option("--npy", type=ANY_PATH, metavar="FILE", help="Write the matrix as a NumPy file.")
@click.option(
    "--script",
    nargs=2,
    metavar="ID ID",
    help="Write only the edits that turn the first of these trees into the second.",
)
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    envvar="HOVW_JOBS",
    help="Use N threads; the output is the same.  [default: every core]",
)
@output_option
@skip_bad_option
@verbose_option
@pass_stream
def main(
    stream: Stream,
    trees: str | None,
    other: str | None,
    distance: str,
    engine: str,
    npy: str | None,
    script: tuple[str, str] | None,
    jobs: int | None,
) -> None:
    """Tree edit distances between all TREES, or from each of them to each in OTHER.

    Reads the records of hovw-tree, from standard input by default. Writes one line a tree,
    {"id", "distances"}, with rows and columns in input order.

    \b
    Examples:
      hovw-ted trees.jsonl --npy distances.npy
      hovw-ted queries.jsonl register.jsonl --distance unordered
      hovw-ted trees.jsonl --script logos/a.png logos/b.png | jq -c '.edits[]'
    """
    if engine == "apted" and (distance == "unordered" or script):
        raise click.UsageError("--engine apted gives ordered distances only")
    if npy is not None and (script or stream.output is not None):
        raise click.UsageError("--npy names the output itself, and holds no --script")
    stream.inputs = tuple(path for path in (trees, other) if path is not None)
    paths = list(stream.paths())
    if script:
        _write_script(stream, paths, script, distance)
        return

    from hovw_core.runtime.cores import cpu_count
    from hovw_core.trees.comparison import OrderedRows, UnorderedRows
    from hovw_core.trees.matrix import distance_blocks

    source = OrderedRows(engine) if distance == "ordered" else UnorderedRows()

    def take(record: dict[str, Any]) -> str:
        source.add(record)
        return str(record["id"])

    stream.output = stream.output if npy is None else npy
    with open_output(stream.output) as output:
        ids = [list(_read(stream, path, take)) for path in paths]
        shape = len(ids[0]), len(ids[-1])
        rows: Iterable[Any] = ()
        if ids[0]:
            blocks = distance_blocks(
                source.against(0 if other is None else shape[0]),
                *shape,
                symmetric=other is None,
                threads=1 if engine == "apted" else jobs or cpu_count(),
            )
            rows = progress((row for block in blocks for row in block), shape[0], "trees")
        if npy is None:
            _write_lines(output, ids[0], rows)
        else:
            _write_npy(output, shape, rows)


def _read(stream: Stream, path: str, function: Callable[[Any], Any]) -> Iterable[Any]:
    from hovw_core.inputs.sources import open_lines

    return stream.map(function, open_lines([path]), local=True)


def _write_lines(output: BinaryIO, ids: list[str], rows: Iterable[Any]) -> None:
    from hovw_core.records.jsonl import dumps

    for mark, row in zip(ids, rows, strict=True):
        output.write(dumps({"id": mark, "distances": row.round(9)}))


def _write_npy(output: BinaryIO, shape: tuple[int, int], rows: Iterable[Any]) -> None:
    from numpy.lib.format import write_array_header_1_0

    write_array_header_1_0(output, {"descr": "<f8", "fortran_order": False, "shape": shape})
    for row in rows:
        output.write(row.astype("<f8", copy=False).data)


def _write_script(stream: Stream, paths: list[str], ids: tuple[str, str], distance: str) -> None:
    from hovw_core.records.jsonl import dumps, input_name
    from hovw_core.trees.comparison import edit_script

    found = [
        {record["id"]: record for record in _read(stream, path, dict) if record["id"] in ids}
        for path in paths
    ]
    for side in (0, -1):
        if ids[side] not in found[side]:
            raise HovwError(f'{input_name(paths[side])}: no tree has the id "{ids[side]}"')
    with open_output(stream.output) as output:
        output.write(dumps(edit_script(found[0][ids[0]], found[-1][ids[1]], distance)))
