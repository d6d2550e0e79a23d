"""A report as a PNG contact sheet: each query, then its hits."""

import io
from collections.abc import Sequence

from PIL import Image, ImageDraw

from ..drawing import layout
from ..drawing.layout import Panel, column, label, paragraph
from ..search.formats import plain
from ..search.reasons import likeness, news, reason, shortened, shows_shape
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
    labelled = {"wording": search.wording, "searched": search.scope, "compared": search.compared}
    lines = [f"{name}: {text}" for name, text in labelled.items() if text]
    query = column(
        [
            _tile(search.figure, search.about.wording, search.region, layout.ACCENT),
            label(search.query, 12, layout.ACCENT, _SIDE),
            *(paragraph(text, _SIDE, 11) for text in (*lines, *search.settings, *search.notes)),
        ],
        gap=2,
    )
    hits = [_hit(found) for found in search.found] or [label("No hits", 16, layout.TEXT)]
    return layout.row([query, layout.flow(hits, _WIDTH)], gap=2 * layout.GAP)


def _hit(found: Found) -> Panel:
    hit, match = found.hit, found.hit.get("match", {})
    box = match.get("box") if match.get("part") != "whole" and shows_shape(hit) else None
    about, risk = found.about, hit.get("risk") and f"{hit['risk']} risk"
    texts = risk, hit.get("note"), news(hit), reason(hit), *found.notes
    lines = [
        *([paragraph(shortened(about.wording), _SIDE, 12, layout.TEXT)] if about.wording else ()),
        label(about.leading.get("Serial") or hit["id"], 12, layout.TEXT, _SIDE),
        label(f"{hit['rank']}.  {hit['distance']:.3f}  {likeness(hit)}", 11, layout.TEXT, _SIDE),
        *(paragraph(plain(text), _SIDE, 11) for text in texts if text),
    ]
    return column([_tile(found.figure, about.wording, box, layout.LINE), *lines], gap=2)


def _tile(figure: Figure | None, wording: str, box: Sequence[float] | None, border: str) -> Panel:
    if figure is None:
        if wording:
            words = paragraph(shortened(wording), 4 * _SIDE, 48, layout.TEXT)
            return layout.fitted(words, _SIDE, border)
        return layout.fitted(label("no picture", 24), _SIDE, border)
    try:
        picture = Image.open(io.BytesIO(figure.jpeg), formats=["JPEG"]).convert("RGB")
    except OSError:
        return _tile(None, wording, None, border)
    if box:
        x, y, width, height = figure.crop
        across, down = picture.width / width, picture.height / height
        left, top = (box[0] - x) * across, (box[1] - y) * down
        corners = left, top, left + box[2] * across, top + box[3] * down
        weight = max(1, round(max(picture.size) / 60))
        ImageDraw.Draw(picture).rectangle(corners, outline=layout.MATCHED, width=weight)
    return layout.fitted(picture, _SIDE, border)
