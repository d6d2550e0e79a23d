"""A report as one HTML file, which needs no script and no other file."""

from contextlib import suppress
from functools import cache
from itertools import chain

import jinja2

from .. import __version__
from ..runtime.private import private_folder
from ..search.formats import plain
from ..search.reasons import GRADES, likeness, news, odds, reason, shortened, shows_shape
from . import RISKS
from .claims import counted
from .content import Found, Report
from .figures import Figure, grown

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
        grades=GRADES,
        risks=RISKS,
        rated=_by_risk(report),
        listed=_LISTED_FAILURES,
        version=__version__,
    )
    return text.encode(errors="replace")


def _by_risk(report: Report) -> list[tuple[str, Found]]:
    """The hits that a searcher has rated, the gravest first, each with its number."""
    numbered = [
        (f"{section}.{place}", found)
        for section, search in enumerate(report.searches, 1)
        for place, found in enumerate(search.found, 1)
        if found.hit.get("risk")
    ]
    return sorted(numbered, key=lambda pair: RISKS.index(pair[1].hit["risk"]))


class _Compiled(jinja2.FileSystemBytecodeCache):
    """Compiling the templates takes a sixth of a small report's time."""

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):  # On a full disk the next run compiles again.
            super().dump_bytecode(bucket)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hovw_core.report", "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with suppress(OSError):
        environment.bytecode_cache = _Compiled(private_folder(), f"template-{__version__}-%s")
    filters = plain, likeness, news, odds, reason, shortened, shows_shape, counted
    environment.filters.update({each.__name__: each for each in (*filters, grown)})
    return environment.get_template("report.html")
