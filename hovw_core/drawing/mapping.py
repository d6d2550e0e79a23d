"""Two trees, leaves to leaves, with the cheapest edits that turn one into the other."""

from collections import Counter
from itertools import cycle, pairwise

from PIL import ImageChops

from ..records.schema import Record
from ..trees.comparison import edit_script
from . import layout
from .layout import Panel, label
from .marks import PALETTE, tree_nodes
from .trees import Point, draw_lines, draw_tree

_BETWEEN, _BOW = 90, 110
_UNMATCHED = "#9aa2b5"


def draw_mapping(a: Record, b: Record, distance: str) -> Panel:
    script = edit_script(a, b, distance)
    nodes = {"from": tree_nodes(a), "to": tree_nodes(b)}
    colours, links = cycle(PALETTE), []
    for edit in script["edits"]:
        ends = {end: edit[end]["node"] for end in nodes if end in edit}
        colour = next(colours) if len(ends) == 2 else _UNMATCHED
        sign = {"keep": "=", "rename": "~", "delete": "-", "insert": "+"}[edit["op"]]
        caption = f"{sign} {edit['cost']:.2f}" if edit["cost"] else sign
        for end, node in ends.items():
            nodes[end][node] = nodes[end][node]._replace(caption=caption, colour=colour)
        if len(ends) == 2:
            links.append((ends["from"], ends["to"], colour))

    upper, lower = draw_tree(nodes["from"]), draw_tree(nodes["to"], upside_down=True)
    width, offset = (
        max(upper.panel.width, lower.panel.width) + 2 * _BOW,
        upper.panel.height + _BETWEEN,
    )
    trees = layout.blank(width, offset + lower.panel.height)
    lines = trees.copy()
    places = []
    for tree, top in ((upper, 0), (lower, offset)):
        left = (width - tree.panel.width) // 2
        trees.paste(tree.panel, (left, top))
        places.append([(x + left, y + top) for x, y in tree.ends])
    for i, j, colour in links:
        draw_lines(lines, ((*step, colour) for step in pairwise(_arc(places[0][i], places[1][j]))))
    paled = ImageChops.blend(lines, layout.blank(*lines.size), 0.45)

    counts = Counter(edit["op"] for edit in script["edits"])
    summary = (
        f"{distance.capitalize()} distance {script['distance']:.4g}: {counts['keep']} kept (=), "
        f"{counts['rename']} renamed (~), {counts['delete']} deleted (-), "
        f"{counts['insert']} inserted (+)"
    )
    return layout.column(
        [
            label(summary, 14, layout.ACCENT),
            label(a["id"], 14, layout.TEXT),
            ImageChops.darker(trees, paled),
            label(b["id"], 14, layout.TEXT),
        ]
    )


def _arc(start: Point, end: Point) -> list[Point]:
    """Long links bow out, so that those of a node and of its descendants do not coincide."""
    across, down = end[0] - start[0], end[1] - start[1]
    bow = min(_BOW, 0.2 * (down - _BETWEEN))
    steps = (step / 24 for step in range(25))
    return [(start[0] + t * across + 4 * bow * t * (1 - t), start[1] + t * down) for t in steps]
