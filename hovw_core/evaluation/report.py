"""Scores as rows, rows as text, and the gate that a CI job puts on them."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from ..errors import OptionError
from ..metadata.tables import column_name, csv_line
from ..records.jsonl import dumps
from .metric_names import parse_metric

if TYPE_CHECKING:
    from .scoring import Scores

ScoreRow = dict[str, Any]


class Gate(NamedTuple):
    """A least score, or with `at_most` a greatest."""

    metric: str
    limit: float
    at_most: bool

    @classmethod
    def parse(cls, text: str, default_metric: str, at_most: bool = False) -> Self:
        name, _, number = text.rpartition("=")
        metric = str(parse_metric(name or default_metric))
        try:
            limit = float(number)
        except ValueError:
            limit = math.nan
        if not 0 <= limit <= 1:
            raise OptionError(f'"{text}": expected METRIC=VALUE with a value from 0 to 1')
        if at_most != (metric == "NAR"):
            better, option = ("lower", "over") if metric == "NAR" else ("higher", "under")
            raise OptionError(f"a {better} {metric} is better: use --fail-{option}")
        return cls(metric, limit, at_most)

    def failure(self, row: ScoreRow) -> str | None:
        score = row[self.metric]
        if (score - self.limit if self.at_most else self.limit - score) <= 1e-12:
            return None
        group = f" for {row['by']} {row['group']}" if "by" in row else ""
        side = "over" if self.at_most else "under"
        return f"{self.metric} is {score:.6g}{group}, {side} {self.limit:g}"


def score_rows(scores: "Scores", metrics: Sequence[str], by: Sequence[str]) -> Iterator[ScoreRow]:
    """The row of all queries, then one for each value of each column."""
    yield {"queries": len(scores.queries), **scores.summary(metrics)}
    for column in by:
        for value, group in scores.by(column).items():
            head = {"by": column_name(column), "group": value, "queries": len(group.queries)}
            yield head | group.summary(metrics)


def format_rows(rows: Sequence[ScoreRow], metrics: Sequence[str], form: str) -> bytes:
    """`form` is "jsonl", "csv" or "table"."""
    if form == "jsonl":
        return b"".join(
            dumps(row | {name: round(row[name], 6) for name in metrics}) for row in rows
        )
    if form == "csv":
        lines = [csv_line(["by", "group", "queries", *metrics])]
        for row in rows:
            head = [row.get("by"), row.get("group"), row["queries"]]
            lines.append(csv_line([*head, *(round(row[name], 6) for name in metrics)]))
        return "".join(lines).encode()
    cells = [["", "queries", *metrics]]
    for row in rows:
        label = f"{row['by']}={repr(row['group'])[1:-1]}" if "by" in row else "all"
        cells.append([label, str(row["queries"]), *(f"{row[name]:.4f}" for name in metrics)])
    if len(metrics) > max(len(rows), 10):  # a curve reads better downwards
        cells = [list(column) for column in zip(*cells, strict=True)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "".join(
        "  ".join([label.ljust(widths[0]), *map(str.rjust, numbers, widths[1:])]) + "\n"
        for label, *numbers in cells
    ).encode()
