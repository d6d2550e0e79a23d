"""The parts of a mark that are worth comparing on their own."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..errors import BadRecordError
from ..records.schema import Record, require_stage
from .grouping import groups
from .layer import BACKGROUND, Box, Layer, Layers
from .lettering import without_word

KINDS = ("whole", "silhouette", "inside", "group", "colour")
MAX_PARTS = 8

# Salience, from 0 to 1, is how likely a viewer is to take a part for the mark. Each step away
# from the whole multiplies it by one of these.
SILHOUETTE, INSIDE, UNEVEN_FRAME, WORDLESS = 0.6, 0.9, 0.6, 0.85
LAYERS = {
    "ground": ("whole", 0.95),
    "facets": ("whole", 0.8),
    "closed": ("silhouette", 0.58),
    "carved": ("inside", 0.8),
}
OTHER_LAYER = ("colour", 0.75)
MIN_SALIENCE = 0.4
# A part is at least this share of the mark's mean side.
MIN_EXTENT = 0.12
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

    @property
    def members(self) -> list[int]:
        return self.layer.members(self.roots, self.filled)

    @property
    def box(self) -> Box:
        return self.layer.box(self.roots)

    @property
    def length(self) -> int:
        return sum(map(self.layer.length.__getitem__, self.members))

    @property
    def area(self) -> float:
        return sum(map(self.layer.area.__getitem__, self.roots))

    @property
    def reversed(self) -> bool:
        """Whether the part is drawn by the absence of ink."""
        return self.layer.hole[self.roots[0]] != (self.layer.name == "carved")


def find_parts(layers: list[Layer]) -> list[Part]:
    """The most salient distinct parts. The first is the whole of the first layer, the ink."""
    whole = Part(1.0, "whole", layers[0], layers[0].children[BACKGROUND], False)
    candidates = [*_within(whole)]
    for layer in layers[1:]:
        kind, salience = LAYERS.get(layer.name, OTHER_LAYER)
        part = Part(salience, kind, layer, layer.children[BACKGROUND], kind == "silhouette")
        candidates += [part] if part.filled else [part, *_within(part)]
    candidates.sort(key=lambda part: -part.salience)
    left, top, right, bottom = whole.box
    least = MIN_EXTENT * ((right - left) * (bottom - top)) ** 0.5
    chosen = [(whole, _Measures.of(whole))]
    for part in candidates:
        if len(chosen) == MAX_PARTS or part.salience < MIN_SALIENCE:
            break
        measures = _Measures.of(part)
        if measures.extent >= least and not any(measures.like(other) for _, other in chosen):
            chosen.append((part, measures))
    return [part for part, _ in chosen]


def _within(part: Part) -> Iterator[Part]:
    """The silhouette of a part, what it frames and its groups, and so on within those."""
    layer, salience = part.layer, part.salience
    if salience < MIN_SALIENCE:
        return
    figure = layer.area[part.roots[0]] * SILHOUETTE_PIECES > part.area
    if figure and any(layer.children[root] for root in part.roots):
        yield Part(salience * SILHOUETTE, "silhouette", layer, part.roots, True)
    inner = [*_framed(part)]
    if part.kind != "group":
        inner += [
            Part(salience * standing, "group", layer, members, False)
            for standing, members in groups(layer.edges, part.roots)
        ]
        if device := without_word(layer, part.roots):
            inner.append(Part(salience * WORDLESS, "group", layer, device, False))
    for found in inner:
        yield found
        yield from _within(found)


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

    def like(self, other: "_Measures") -> bool:
        slack = 0.04 * self.extent + 1
        return (
            abs(self.length - other.length) < 0.08 * self.length
            and abs(self.area - other.area) < 0.15 * self.area
            and all(abs(a - b) < slack for a, b in zip(self.box, other.box, strict=True))
        )


def part_fields(layers: list[Layer]) -> dict[str, Any]:
    """The record fields `parts` and `layer_shapes`; the latter only for layers that parts use."""
    parts = find_parts(layers)
    return {
        "parts": [
            {
                "kind": part.kind,
                "layer": part.layer.name,
                "roots": part.roots,
                "filled": part.filled,
                "salience": round(part.salience, 3),
                "box": [round(10 * side) / 10 for side in part.box],
            }
            for part in parts
        ],
        "layer_shapes": {
            part.layer.name: part.layer.entries for part in parts if part.layer is not layers[0]
        },
    }


def read_parts(record: Record, known: Layers | None = None) -> list[Part]:
    """A record's parts, checked. A record with shapes alone has its parts found now."""
    require_stage(record, "shapes", "shapes")
    layers = known or {"ink": Layer("ink", record["shapes"])}
    if "parts" not in record:
        return find_parts([layers["ink"]])
    try:
        if not 1 <= len(record["parts"]) <= MAX_PARTS:
            raise ValueError(f"there must be 1 to {MAX_PARTS}")
        parts = []
        for entry in record["parts"]:
            name, roots = entry["layer"], sorted({int(root) for root in entry["roots"]})
            if name not in layers:
                layers[name] = Layer(name, record["layer_shapes"][name])
            if roots[0] < 0 or len({layers[name].parent[root] for root in roots}) > 1:
                raise ValueError("a part's roots must be siblings")
            if entry["kind"] not in KINDS or not 0 <= entry["salience"] <= 1:
                raise ValueError("a part needs a known kind and a salience from 0 to 1")
            parts.append(
                Part(entry["salience"], entry["kind"], layers[name], roots, bool(entry["filled"]))
            )
    except (LookupError, TypeError, ValueError) as error:
        raise BadRecordError(f"malformed parts ({error}); run hovw-shapes again") from error
    return parts
