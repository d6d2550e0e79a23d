"""A report as a PNG contact sheet: each query, then its hits."""

import io
from collections.abc import Sequence

from PIL import Image, ImageDraw

from ..drawing import layout
from ..drawing.layout import Panel, column, label, paragraph
from ..errors import HovwError
from ..search.reasons import likeness, reason
from .content import Found, Report, Search
from .figures import Figure

MAX_TILES = 2200
_SIDE, _COLUMNS = 150, 10


def as_sheet(report: Report) -> bytes:
    if sum(len(search.found) + 1 for search in report.searches) > MAX_TILES:
        raise HovwError(f"a contact sheet holds at most {MAX_TILES:,} pictures; write HTML")
    facts = [f"{report.index_name}: {report.index['marks']:,} marks, changed {report.changed}"]
    if not report.index["complete"]:
        facts.append("Its build has not finished, so marks are missing.")
    if report.failed_marks:
        facts.append(f"Images that could not be indexed: {len(report.failed_marks):,}")
    facts += [f"Not searched: {query}: {error}" for query, error in report.failed_queries]
    head = column([label(report.title, 20, layout.TEXT), *map(label, facts)], gap=4)
    return layout.as_png([head, *(map(_search, report.searches))])


def _search(search: Search) -> Panel:
    query = column(
        [
            _tile(search.figure, search.region, layout.ACCENT),
            label(search.query, 12, layout.ACCENT, _SIDE),
            paragraph("; ".join(search.settings + search.notes), _SIDE, 11),
        ],
        gap=2,
    )
    hits = layout.flow(map(_hit, search.found), _COLUMNS * (_SIDE + layout.GAP))
    return layout.row([query, hits], gap=2 * layout.GAP)


def _hit(found: Found) -> Panel:
    hit, match = found.hit, found.hit.get("match", {})
    box = match.get("box") if match.get("part") != "whole" else None
    lines = [
        label(hit["id"], 12, layout.TEXT, _SIDE),
        label(f"{hit['rank']}.  {hit['distance']:.3f}  {likeness(hit)}", 11, layout.TEXT, _SIDE),
        paragraph(reason(hit), _SIDE, 11),
    ]
    return column([_tile(found.figure, box, layout.LINE), *lines], gap=2)


def _tile(figure: Figure | None, box: Sequence[float] | None, border: str) -> Panel:
    if figure is None:
        return layout.fitted(label("     no picture     ", 24), _SIDE, border)
    try:
        picture = Image.open(io.BytesIO(figure.jpeg), formats=["JPEG"]).convert("RGB")
    except OSError:
        return _tile(None, None, border)
    if box:
        x, y, width, height = figure.crop
        across, down = picture.width / width, picture.height / height
        left, top = (box[0] - x) * across, (box[1] - y) * down
        corners = left, top, left + box[2] * across, top + box[3] * down
        weight = max(1, round(max(picture.size) / 60))
        ImageDraw.Draw(picture).rectangle(corners, outline=layout.MATCHED, width=weight)
    return layout.fitted(picture, _SIDE, border)
