"""One record: its layers, shapes, parts and hierarchy."""

import base64
from collections.abc import Iterable, Mapping, Sequence

import cv2
import numpy as np
from PIL import Image, ImageColor

from ..errors import BadRecordError
from ..imaging.display import display_picture
from ..params import check_shape_count
from ..records.runs import MAX_LAYER_SIDE, decode_layer
from ..records.schema import Record, require_stage
from ..shapes.borders import Shapes, read_shapes
from ..shapes.parts import read_parts
from ..trees.hierarchy import read_hierarchy
from . import layout
from .layout import Panel, captioned, fitted, flow, label, titled
from .trees import Node, draw_tree

SIDE = 160
HOLE, FAINT = "#e0a030", "#e3e6ee"
PALETTE = ("#2451c6", "#d6336c", "#2b8a3e", "#7048e8", "#0c8599", "#a9480f", "#5c7c0d", "#9c36b5")


def paint(shapes: Shapes, colours: Mapping[int, str], size: Sequence[int] | None = None) -> Panel:
    """The shapes in `colours`, filled, on a canvas of `size` or else cut to fit them."""
    if size is None:
        points = np.concatenate([shapes.border(shape) for shape in colours])
        corner = points.min(axis=0)
        size = (points.max(axis=0) - corner + 1).tolist()
    else:
        corner = np.zeros(2, np.int32)
    if not 0 < min(size) <= max(size) <= MAX_LAYER_SIDE:
        raise BadRecordError(f"a layer's sides must be 1 to {MAX_LAYER_SIDE} pixels")
    pixels = np.full((size[1], size[0], 3), 255, np.uint8)
    for shape in sorted(colours):
        border, parent = [shapes.border(shape) - corner], int(shapes.parent[shape])
        cv2.fillPoly(pixels, border, ImageColor.getrgb(colours[shape]))
        if shapes.hole[shape] and parent in colours:  # its border is its parent's ink
            cv2.polylines(pixels, border, True, ImageColor.getrgb(colours[parent]))
    return Image.fromarray(pixels)


def shapes_of(record: Record) -> Shapes:
    require_stage(record, "shapes", "shapes")
    check_shape_count(len(record["shapes"]))
    return read_shapes(record["shapes"])


def as_ink(shapes: Shapes, colour: str = layout.TEXT) -> dict[int, str]:
    return {shape: layout.WHITE if hole else colour for shape, hole in enumerate(shapes.hole)}


def shape_picture(shapes: Shapes, shape: int) -> Panel:
    return paint(shapes, {shape: HOLE if shapes.hole[shape] else layout.TEXT})


def mark_picture(record: Record) -> Panel:
    """The thumbnail, or else the ink."""
    if record.get("thumbnail"):
        return Image.fromarray(
            display_picture(base64.b64decode(record["thumbnail"]), untrusted=True)[0]
        )
    if "layers" in record:
        return _mask(record["layers"][0])
    shapes = shapes_of(record)
    return paint(shapes, as_ink(shapes))


def draw_mask(record: Record) -> Panel:
    tiles = [("picture", mark_picture(record))] if record.get("thumbnail") else []
    if "layers" in record:
        tiles += [(str(layer.get("name")), _mask(layer)) for layer in record["layers"]]
    elif "shapes" in record or not tiles:
        shapes = shapes_of(record)
        tiles.append(("ink", paint(shapes, as_ink(shapes), record.get("canvas"))))
    return titled("Mask", _tiles(tiles))


def draw_shapes(record: Record) -> Panel:
    shapes = shapes_of(record)
    colours = {
        shape: HOLE if hole else PALETTE[shape % len(PALETTE)]
        for shape, hole in enumerate(shapes.hole)
    }
    holes = int(shapes.hole.sum())
    caption = f"objects: {len(colours) - holes}, holes: {holes}"
    return titled("Shapes", _tiles([(caption, paint(shapes, colours, record.get("canvas")))]))


def draw_parts(record: Record) -> Panel:
    tiles = []
    for part in read_parts(record):
        shapes = part.layer.shapes
        colours = as_ink(shapes, FAINT)
        for shape in part.layer.members(part.roots, filled=False):
            drawn = part.filled or shapes.hole[shape] == shapes.hole[part.roots[0]]
            colours[shape] = layout.ACCENT if drawn else layout.WHITE
        name = part.kind if part.layer.name == "ink" else f"{part.kind} of {part.layer.name}"
        tiles.append((f"{name}, {part.salience:.2f}", paint(shapes, colours, record.get("canvas"))))
    return titled("Parts, with their salience", _tiles(tiles))


def tree_nodes(record: Record) -> list[Node]:
    """The background, then the shapes: numbered as in `tree` if the record has one."""
    shapes = shapes_of(record)
    if "tree" in record:
        tree = read_hierarchy(record)
        rows = list(zip(tree.parent, tree.shape, strict=True))[1:]
    else:
        rows = [(parent + 1, shape) for shape, parent in enumerate(shapes.parent.tolist())]
    words = record.get("words")
    nodes = [Node(-1, paint(shapes, as_ink(shapes)), "mark")]
    for parent, shape in rows:
        caption = f"#{shape}" if words is None else f"w{words[shape]}"
        nodes.append(Node(parent, shape_picture(shapes, shape), caption))
    return nodes


def draw_hierarchy(record: Record) -> Panel:
    numbers = "words" if "words" in record else "shapes' numbers"
    title = f"Hierarchy, with the {numbers}; holes are amber"
    return titled(title, draw_tree(tree_nodes(record)).panel)


_VIEWS = {"mask": draw_mask, "shapes": draw_shapes, "parts": draw_parts, "tree": draw_hierarchy}


def draw_record(record: Record, views: Sequence[str] = (), earlier: Record | None = None) -> Panel:
    """The named views, or all that the record allows. `earlier` still has the record's layers."""
    if not views:
        views = ["mask", *(("shapes", "parts", "tree") if "shapes" in record else ())]
        views = [view for view in views if view != "parts" or "parts" in record]
    facts = [f"{record.get('preset')} preset", f"stage {record.get('stage')}"]
    if "cluster" in record:
        facts.append(f"cluster {record['cluster']}")
    facts += map(str, record.get("notes", ()))
    panels = [_VIEWS[view](earlier if earlier and view == "mask" else record) for view in views]
    head = layout.column([label(record["id"], 18, layout.TEXT), label("; ".join(facts))], gap=2)
    return layout.column([head, flow(panels, gap=2 * layout.GAP)])


def _mask(layer: Mapping[str, object]) -> Panel:
    return Image.fromarray(255 - 230 * decode_layer(layer))


def _tiles(pictures: Iterable[tuple[str, Panel]]) -> Panel:
    return flow(captioned(fitted(picture, SIDE), caption) for caption, picture in pictures)
