"""A report as one HTML file, which needs no script and no other file."""

from collections.abc import Sequence
from functools import cache
from itertools import chain

import jinja2

from .. import __version__
from ..search.formats import plain
from ..search.reasons import likeness, odds, reason
from .claims import counted
from .content import Report
from .figures import Figure

_LISTED_FAILURES = 200


def as_html(report: Report) -> bytes:
    # Each picture is stored once, however often it is shown.
    numbers: dict[Figure, int] = {}
    for search in report.searches:
        pairs = ((found.query_figure, found.figure) for found in search.found)
        for figure in chain([search.figure], *pairs):
            if figure:
                numbers.setdefault(figure, len(numbers))
    hits = [found.hit for search in report.searches for found in search.found]
    text = _template().render(
        report=report,
        occasion=report.occasion,
        numbers=numbers,
        graded=any("chance" in hit for hit in hits),
        listed=_LISTED_FAILURES,
        version=__version__,
    )
    return text.encode(errors="replace")


def _grown(box: Sequence[float], share: float) -> list[float]:
    margin = share * max(box[2:])
    sides = box[0] - margin, box[1] - margin, box[2] + 2 * margin, box[3] + 2 * margin
    return [round(side, 1) for side in sides]


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hovw_core.report", "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        plain=plain, likeness=likeness, odds=odds, reason=reason, grown=_grown, counted=counted
    )
    return environment.get_template("report.html")
