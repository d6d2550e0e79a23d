"""A report as a PNG contact sheet: each query, then its hits."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from PIL import Image, ImageDraw

from ..drawing import layout
from ..drawing.layout import Panel, column, label, paragraph
from ..search.formats import plain
from ..search.reasons import likeness, reason
from .content import Found, Report, Search
from .figures import Figure

_SIDE, _COLUMNS = 150, 10
_WIDTH = _COLUMNS * (_SIDE + layout.GAP)


def as_sheet(report: Report) -> bytes:
    occasion = report.occasion
    facts = [f"{name}: {value}" for name, value in report.facts.items()]
    if occasion.quiet_queries:
        facts.append(f"Queries with nothing new: {len(occasion.quiet_queries):,}")
    cautions = list(report.cautions)
    if occasion.failed_marks:
        cautions.append(f"Images that could not be indexed: {len(occasion.failed_marks):,}")
    cautions += [f"Not searched: {query}: {error}" for query, error in occasion.failed_queries]
    head = [
        label(occasion.title, 20, layout.TEXT),
        *map(label, facts),
        *(paragraph(caution, _WIDTH // 2, 14, layout.MATCHED) for caution in cautions),
    ]
    return layout.as_png([column(head, gap=4), *map(_search, report.searches)])


def _search(search: Search) -> Panel:
    scope = [f"searched {search.scope}"] if search.scope else []
    query = column(
        [
            _tile(search.figure, search.meta, search.region, layout.ACCENT),
            label(search.query, 12, layout.ACCENT, _SIDE),
            *(paragraph(text, _SIDE, 11) for text in (*scope, *search.settings, *search.notes)),
        ],
        gap=2,
    )
    hits = [_hit(found) for found in search.found] or [label("No hits", 16, layout.TEXT)]
    return layout.row([query, layout.flow(hits, _WIDTH)], gap=2 * layout.GAP)


def _hit(found: Found) -> Panel:
    hit, match = found.hit, found.hit.get("match", {})
    box = match.get("box") if match.get("part") != "whole" else None
    lines = [
        label(hit["id"], 12, layout.TEXT, _SIDE),
        label(f"{hit['rank']}.  {hit['distance']:.3f}  {likeness(hit)}", 11, layout.TEXT, _SIDE),
        *(paragraph(plain(text), _SIDE, 11) for text in (reason(hit), *found.notes)),
    ]
    return column([_tile(found.figure, hit.get("meta", {}), box, layout.LINE), *lines], gap=2)


def _tile(
    figure: Figure | None, meta: Mapping[str, Any], box: Sequence[float] | None, border: str
) -> Panel:
    if figure is None:
        if wording := plain(meta.get("wording")):
            return layout.fitted(paragraph(wording, 2 * _SIDE, 40, layout.TEXT), _SIDE, border)
        return layout.fitted(label("no picture", 24), _SIDE, border)
    try:
        picture = Image.open(io.BytesIO(figure.jpeg), formats=["JPEG"]).convert("RGB")
    except OSError:
        return _tile(None, meta, None, border)
    if box:
        x, y, width, height = figure.crop
        across, down = picture.width / width, picture.height / height
        left, top = (box[0] - x) * across, (box[1] - y) * down
        corners = left, top, left + box[2] * across, top + box[3] * down
        weight = max(1, round(max(picture.size) / 60))
        ImageDraw.Draw(picture).rectangle(corners, outline=layout.MATCHED, width=weight)
    return layout.fitted(picture, _SIDE, border)
