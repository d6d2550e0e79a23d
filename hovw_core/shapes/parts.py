"""The parts of a mark that are worth comparing on their own."""

from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from itertools import count
from typing import Any, NamedTuple

from ..errors import BadRecordError
from ..lettering.lines import checked_lines
from ..records.schema import Record, require_stage
from .borders import read_shapes
from .emblems import emblems
from .grouping import groups
from .kinds import KINDS, MAX_PARTS
from .layer import BACKGROUND, Box, Layer, Layers
from .lettering import Lettering
from .rows import without_row

# Salience, from 0 to 1, is how likely a viewer is to take a part for the mark. Each step away
# from the whole multiplies it by one of these.
SILHOUETTE, INSIDE, UNEVEN_FRAME, WORDS = 0.6, 0.9, 0.6, 0.8
# And so does taking away the words that were read, or else a row that looks like one.
WORDLESS, ROWLESS = 0.95, 0.85
LAYERS = {
    "ink": ("whole", 1.0),
    "ground": ("whole", 0.95),
    "facets": ("whole", 0.8),
    "closed": ("silhouette", 0.58),
    "carved": ("inside", 0.8),
    "unframed": ("inside", 0.85),
    "unruled": ("group", 0.92),
    "mended": ("group", 0.94),
}
HOLES = "-holes"  # ends the name of a layer that shows the ink's holes
OTHER_LAYER = ("colour", 0.75)
MIN_SALIENCE = 0.4
# Emblems are sought beside words and among so many shapes. The salience is for one of this share
# of the mark's mean side.
CARD = 0.8  # what covers this share of the mark's box is no emblem, but may hold some
BUSY, EMBLEM, FULL_SIZE = 20, 0.9, 0.45
EMBLEM_TURN = 0.91  # however small, one waits no longer than this share of its layer's salience
# A candidate waits as if so much less salient, for each part of another layer in its place.
REPEATED = 0.8
STANDS_OUT = 0.85  # the standing that an initial needs, to be a device for being set apart
# A part is at least this share of the mark's mean side.
MIN_EXTENT = 0.11
# A frame holds this share of its siblings' area, and a ring's inner edge this share of the ring's.
FRAME_SHARE, RING_SHARE = 0.6, 0.55
# With more pieces than this, as in a word, filling them in makes no new figure.
SILHOUETTE_PIECES = 4


class Part(NamedTuple):
    """Sibling shapes of one layer, with what is nested in them unless the part is `filled`."""

    salience: float
    kind: str
    layer: Layer
    roots: list[int]
    filled: bool
    lettered: float = 0.0  # the share of its edges that is lettering

    @property
    def members(self) -> list[int]:
        return self.layer.members(self.roots, self.filled)

    @property
    def box(self) -> Box:
        return self.layer.box(self.roots)

    @property
    def length(self) -> int:
        lengths = self.layer.length if self.filled else self.layer.nested_length
        return sum(map(lengths.__getitem__, self.roots))

    @property
    def area(self) -> float:
        return sum(map(self.layer.area.__getitem__, self.roots))

    @property
    def is_layer(self) -> bool:
        """Whether it is all of its layer."""
        return self.roots is self.layer.children[BACKGROUND]

    @property
    def reversed(self) -> bool:
        """Whether the part is drawn by the absence of ink."""
        name = self.layer.name
        return self.layer.hole[self.roots[0]] != (name == "carved" or name.endswith(HOLES))


def find_parts(layers: list[Layer], lettering: Lettering) -> list[Part]:
    """The most salient distinct parts. The first is the whole of the first layer, the ink.

    Candidates wait in a queue, and each is looked into only when its turn comes.
    """
    whole = Part(1.0, "whole", layers[0], layers[0].children[BACKGROUND], False)
    left, top, right, bottom = whole.box
    side = ((right - left) * (bottom - top)) ** 0.5
    queue: list[tuple[float, int, Part, _Measures | None]] = []
    arrivals = count()

    def offer(parts: Iterable[Part], first: float = 0.0) -> None:
        for part in parts:
            if part.salience >= MIN_SALIENCE:
                heappush(queue, (-max(part.salience, first), next(arrivals), part, None))

    offer(_within(whole, lettering))
    offer(map(_whole_of, layers[1:]))
    if lettering or len(layers[0].area) >= BUSY:
        for layer in layers:
            offer(_emblems(layer, lettering, side), EMBLEM_TURN * _whole_of(layer).salience)
    chosen = [(whole, _Measures.of(whole))]
    while queue and len(chosen) < MAX_PARTS:
        rank, _, part, measures = heappop(queue)
        if measures is None:
            offer(_within(part, lettering))
            measures = _Measures.of(part)
            if measures.extent < MIN_EXTENT * side or (
                part.is_layer and _is_fragment(part, lettering)
            ):
                continue
        rivals = [(other, its) for other, its in chosen if measures.lies_on(its)]
        if any(measures.like(its) for _, its in rivals):
            continue
        repeats = sum(
            other.layer is not part.layer and other.filled == part.filled for other, _ in rivals
        )
        if repeats and (due := -part.salience * REPEATED**repeats) > rank:
            heappush(queue, (due, next(arrivals), part, measures))
        else:
            chosen.append((part, measures))
    return [_with_share(part, lettering) for part, _ in chosen]


def _whole_of(layer: Layer) -> Part:
    kind, salience = LAYERS.get(layer.name.removesuffix(HOLES), OTHER_LAYER)
    return Part(salience, kind, layer, layer.children[BACKGROUND], kind == "silhouette")


def _emblems(layer: Layer, lettering: Lettering, side: float) -> Iterator[Part]:
    salience = EMBLEM * _whole_of(layer).salience
    if layer.name != "closed":
        letters = lettering.letters(layer).weight if lettering else None
        for roots in emblems(layer, letters, MIN_EXTENT * side, CARD * side * side):
            left, top, right, bottom = layer.box(roots)
            size = min(1.0, max(right - left, bottom - top) / (FULL_SIZE * side))
            yield Part(salience * size**0.15, "group", layer, roots, False)


def _is_fragment(part: Part, lettering: Lettering) -> bool:
    return bool(lettering) and lettering.is_fragment(part.layer, part.members)


def _with_share(part: Part, lettering: Lettering) -> Part:
    return part._replace(lettered=lettering.share(part.layer, part.members)) if lettering else part


def _within(part: Part, lettering: Lettering) -> Iterator[Part]:
    """The silhouette of a part, what it frames and its groups."""
    layer, salience = part.layer, part.salience
    if part.filled or part.kind == "initial":
        return
    figure = layer.area[part.roots[0]] * SILHOUETTE_PIECES > part.area
    if figure and any(layer.children[root] for root in part.roots):
        yield Part(salience * SILHOUETTE, "silhouette", layer, part.roots, True)
    yield from (found for found in _framed(part) if not _is_fragment(found, lettering))
    if part.kind != "group" or part.is_layer:
        yield from _groups(part, lettering)
        if device := lettering.device(layer, part.roots):
            yield Part(salience * WORDLESS, "group", layer, device, False)
        elif device := without_row(layer, part.roots):
            yield Part(salience * ROWLESS, "group", layer, device, False)


def _groups(part: Part, lettering: Lettering) -> Iterator[Part]:
    """Of the groups that are only some letters of a line, just its initial is a part."""
    layer = part.layer
    for standing, roots in groups(layer.edges, part.roots):
        group = Part(part.salience * standing, "group", layer, roots, False)
        if not lettering:
            yield group
        elif not lettering.is_fragment(layer, members := group.members):
            yield group._replace(salience=group.salience * WORDS ** lettering.share(layer, members))
        elif kind := lettering.kind_of_fragment(layer, roots, part.roots, standing > STANDS_OUT):
            yield group._replace(kind=kind)


def _framed(part: Part) -> Iterator[Part]:
    layer = part.layer
    frame = max(part.roots, key=layer.area.__getitem__)
    if not layer.children[frame] or layer.area[frame] < FRAME_SHARE * part.area:
        return
    salience = part.salience * INSIDE * (1 if layer.convexity(frame) > 0.9 else UNEVEN_FRAME)
    # The inner edge of a ring says nothing that its outer edge does not.
    while (
        layer.children[inner := layer.children[frame][0]]
        and layer.area[inner] > RING_SHARE * layer.area[frame]
        and layer.convexity(inner) > 0.95
    ):
        frame = inner
    yield Part(salience, "inside", layer, layer.children[frame], False)


class _Measures(NamedTuple):
    """Enough to tell that two candidates, perhaps of different layers, are one figure."""

    box: Box
    extent: float
    length: int
    area: float

    @classmethod
    def of(cls, part: Part) -> "_Measures":
        left, top, right, bottom = box = part.box
        return cls(box, max(right - left, bottom - top), part.length, part.area)

    def lies_on(self, other: "_Measures", share: float = 0.12) -> bool:
        (a, b, c, d), (e, f, g, h) = self.box, other.box
        slack = share * self.extent + 1
        return abs(a - e) < slack > abs(b - f) and abs(c - g) < slack > abs(d - h)

    def like(self, other: "_Measures") -> bool:
        return (
            abs(self.length - other.length) < 0.08 * self.length
            and abs(self.area - other.area) < 0.15 * self.area
            and self.lies_on(other, 0.04)
        )


def part_fields(layers: list[Layer], lettering: Lettering) -> dict[str, Any]:
    """The record fields `parts` and `layer_shapes`; the latter only for layers that parts use."""
    parts = find_parts(layers, lettering)
    return {
        "parts": [
            {
                "kind": part.kind,
                "layer": part.layer.name,
                "roots": part.roots,
                "filled": part.filled,
                "salience": round(part.salience, 3),
                "lettered": round(part.lettered, 2),
                "box": [round(10 * side) / 10 for side in part.box],
            }
            for part in parts
        ],
        "layer_shapes": {
            layer.name: layer.shapes.entries()
            for layer in dict.fromkeys(part.layer for part in parts)
            if layer is not layers[0]
        },
    }


def read_parts(record: Record, known: Layers | None = None) -> list[Part]:
    """A record's parts, checked. A record with shapes alone has its parts found now."""
    require_stage(record, "shapes", "shapes")
    layers = known or {"ink": Layer("ink", read_shapes(record["shapes"]))}
    if "parts" not in record:
        right, bottom = layers["ink"].shapes.points.max(axis=0).tolist()
        lettering = Lettering(checked_lines(record.get("lettering", [])), right + 2, bottom + 2)
        return find_parts([layers["ink"]], lettering)
    try:
        if not 1 <= len(record["parts"]) <= MAX_PARTS:
            raise ValueError(f"there must be 1 to {MAX_PARTS}")
        parts = []
        for entry in record["parts"]:
            name, roots = entry["layer"], sorted({int(root) for root in entry["roots"]})
            if name not in layers:
                layers[name] = Layer(name, read_shapes(record["layer_shapes"][name]))
            if roots[0] < 0 or len({layers[name].parent[root] for root in roots}) > 1:
                raise ValueError("a part's roots must be siblings")
            if entry["kind"] not in KINDS or not 0 <= entry["salience"] <= 1:
                raise ValueError("a part needs a known kind and a salience from 0 to 1")
            filled, lettered = bool(entry["filled"]), entry.get("lettered", 0)
            if not 0 <= lettered <= 1:
                raise ValueError("a part's lettered share must be from 0 to 1")
            parts.append(
                Part(entry["salience"], entry["kind"], layers[name], roots, filled, lettered)
            )
    except (LookupError, TypeError, ValueError) as error:
        raise BadRecordError(f"malformed parts ({error}); run hovw-shapes again") from error
    return parts
