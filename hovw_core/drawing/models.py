"""A codebook by the shapes that fall to its words, and clusters by their members."""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
from PIL import ImageDraw

from ..channels.shape.model import Model, either_model
from ..codebook.codebook import Codebook, check_codebook
from ..codebook.stage import read_features
from ..errors import HovwError
from ..records.schema import Record, require_stage
from ..runtime.modelfile import open_arrays
from ..trees.clusters import KIND as CLUSTERS_KIND
from ..trees.clusters import Clusters
from ..trees.forest import forest_of
from . import layout
from .layout import Panel, fitted, flow, label, titled
from .marks import mark_picture, shape_picture, shapes_of
from .trees import Node, draw_tree

_EXAMPLES = 8
_SHAPE_SIDE, _MARK_SIDE = 48, 96


def any_model(data: bytes) -> Model | Codebook | Clusters:
    return (
        Clusters.from_bytes(data) if open_arrays(data)[0] == CLUSTERS_KIND else either_model(data)
    )


class _Groups:
    """Counts the members of numbered groups, and keeps the pictures of the best few."""

    def __init__(self) -> None:
        self.sizes: Counter[int] = Counter()
        self._best: defaultdict[int, list[tuple[float, int, Panel]]] = defaultdict(list)
        self._order = count()

    def add(self, group: int, distance: float, draw: Callable[..., Panel], *of: Any) -> None:
        self.sizes[group] += 1
        best = self._best[group]
        if len(best) < _EXAMPLES or distance < best[-1][0]:
            best[:] = sorted([*best, (distance, next(self._order), draw(*of))])[:_EXAMPLES]

    def examples(self, group: int) -> list[Panel]:
        return [panel for _, _, panel in self._best[group]]

    def largest(self, total: int, limit: int) -> list[int]:
        """Groups without members count too, where their `total` is known."""
        groups = self.sizes.keys() | range(total)
        if not groups:
            raise HovwError("there are no records to draw")
        return sorted(groups, key=lambda group: (-self.sizes[group], group))[:limit]


class WordsPicture:
    """With a model, a word shows its centre and its nearest shapes; without, its first shapes."""

    def __init__(self, model: Model | Codebook | None) -> None:
        self._codebook = model.codebook if isinstance(model, Model) else model
        self._groups = _Groups()
        self._hash = model and model.hash

    def add(self, record: Record) -> None:
        shapes = shapes_of(record)
        if self._codebook is None:
            require_stage(record, "words", "words", "codebook")
            self._hash = self._hash or record["codebook"]
            check_codebook(record["codebook"], self._hash)
            words, distances = np.asarray(record["words"]), np.zeros(len(shapes.hole))
        else:
            features = read_features(record)
            words = self._codebook.assign(features)
            offsets = self._codebook.standardise(features) - self._codebook.centres[words]
            distances = np.linalg.norm(offsets, axis=1)

        def tile(shape: int) -> Panel:
            return fitted(shape_picture(shapes, shape), _SHAPE_SIDE)

        for shape, (word, distance) in enumerate(zip(words, distances, strict=True)):
            self._groups.add(int(word), float(distance), tile, shape)

    def draw(self, limit: int) -> Panel:
        groups, total = self._groups, len(self._codebook.centres) if self._codebook else 0
        cells = []
        for word in (shown := groups.largest(total, limit)):
            tiles = [self._centre(word)] if self._codebook else []
            tiles += groups.examples(word)
            title = f"w{word}, shapes: {groups.sizes[word]:,}" if groups.sizes else f"w{word}"
            cells.append(layout.column([label(title), layout.row(tiles, 2)], gap=2))
        key = "; the bars are a word's standardised features" if self._codebook else ""
        title = f"Codebook {self._hash}: {len(shown):,} of {total or len(groups.sizes):,} words"
        return titled(title + key, flow(_equally_wide(cells), 1800, 2 * layout.GAP))

    def _centre(self, word: int) -> Panel:
        assert self._codebook is not None
        centre, middle = self._codebook.centres[word][:64], _SHAPE_SIDE // 2
        panel = layout.blank(3 * len(centre) + 6, _SHAPE_SIDE)
        for feature, value in enumerate(np.clip(centre / 3, -1, 1) * (middle - 1)):
            top, bottom = sorted((middle, middle - round(value)))
            bar = 3 * feature, top, 3 * feature + 1, bottom
            ImageDraw.Draw(panel).rectangle(bar, layout.ACCENT)
        return panel


class ClustersPicture:
    """A cluster shows its first marks, or with a model its nearest, or else its mode."""

    def __init__(self, model: Clusters | None) -> None:
        self._model = model
        self._groups = _Groups()

    def add(self, record: Record) -> None:
        if self._model is None:
            require_stage(record, "cluster", "cluster")
            cluster, distance = int(record["cluster"]), 0.0
        else:
            distances = self._model.distances(forest_of([record]))
            cluster, distance = int(distances.argmin()), float(distances.min())
        self._groups.add(cluster, distance, _member, record)

    def draw(self, limit: int) -> Panel:
        groups, total = self._groups, len(self._model.modes) if self._model else 0
        cells = []
        for cluster in (shown := groups.largest(total, limit)):
            tiles = groups.examples(cluster) or [self._mode(cluster)]
            title = f"cluster {cluster}" + (
                f", marks: {groups.sizes[cluster]:,}" * bool(groups.sizes)
            )
            cells.append(layout.column([label(title, 13, layout.TEXT), layout.row(tiles, 4)], 2))
        title = f"{len(shown):,} of {total or len(groups.sizes):,} clusters"
        return titled(title, flow(cells, 1700, 2 * layout.GAP))

    def _mode(self, cluster: int) -> Panel:
        """A model holds no pictures, so a node shows its word's place among the model's words."""
        assert self._model is not None
        modes = self._model.modes
        nodes = modes.nodes(cluster)
        rows = zip(modes.parent[nodes].tolist(), modes.word[nodes].tolist(), strict=True)
        return draw_tree(
            [Node(up, label(f"{word:03}" if up >= 0 else "root", 24)) for up, word in rows]
        ).panel


def _member(record: Record) -> Panel:
    return layout.captioned(fitted(mark_picture(record), _MARK_SIDE), record["id"])


def _equally_wide(panels: list[Panel]) -> list[Panel]:
    spacer = layout.blank(max(panel.width for panel in panels), 1)
    return [layout.column([panel, spacer], gap=0) for panel in panels]
