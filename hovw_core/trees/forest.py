"""Many trees of one codebook, held for comparison under the paper's costs."""

from array import array
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..codebook.codebook import check_codebook
from ..errors import BadRecordError
from ..params import MAX_SHAPES
from ..records.schema import Record
from . import ordered
from .hierarchy import Hierarchy, read_hierarchy
from .ordered import Floats

Match = tuple[int, int, float]  # a node of one tree, a node of the other, the rename cost

_LARGEST = 1e100  # squares and sums of numbers below this stay finite


class Forest:
    """Trees end to end, each as in its record: the background first, parents before children.

    `word` is a row of `centres`, which need hold only the words in use.
    """

    def __init__(
        self,
        sizes: ArrayLike,
        parent: ArrayLike,
        word: ArrayLike,
        centres: ArrayLike,
        spacing: float,
        codebook: str,
    ) -> None:
        self.sizes = np.array(sizes, np.int64, ndmin=1)
        self.parent = np.array(parent, np.int32, ndmin=1)
        self.word = np.array(word, np.uint32, ndmin=1)
        self.centres = np.array(centres, np.float64, order="C")
        self.spacing, self.codebook = float(spacing), codebook
        self.starts = np.concatenate(([0], np.cumsum(self.sizes))).astype(np.uint32)
        if not self._is_sound():
            raise BadRecordError("the trees are malformed")
        self.layout = ordered.lay_out(self.starts, self.parent, self.word, self.spacing)
        self._widest = int(self.sizes.max(initial=1))

    def _is_sound(self) -> bool:
        if not (
            self.sizes.ndim == 1
            and ((self.sizes >= 2) & (self.sizes <= MAX_SHAPES + 1)).all()
            and self.parent.shape == self.word.shape == (self.starts[-1],)
            and self.centres.ndim == 2
        ):
            return False
        number = np.arange(len(self.parent)) - np.repeat(self.starts[:-1], self.sizes)
        return bool(
            ((self.parent < number) & ((self.parent >= 0) | (number == 0))).all()
            and (self.word < len(self.centres)).all()
            and (np.abs(self.centres) < _LARGEST).all()
            and 0 < self.spacing < _LARGEST
        )

    def __len__(self) -> int:
        return len(self.sizes)

    def nodes(self, tree: int) -> slice:
        return slice(int(self.starts[tree]), int(self.starts[tree + 1]))

    def distances(self, query: "Forest", which: int, members: NDArray[Any]) -> Floats:
        """From tree `which` of `query` to each of this forest's `members`."""
        return self._compare(query, which, members)[0]

    def mapping(self, a: int, b: int) -> tuple[float, list[Match]]:
        """The distance between two of these trees, and the nodes that an optimal script keeps."""
        distances, savings = self._compare(self, a, np.array([b]))
        layout, in_a, in_b = self.layout, self.nodes(a), self.nodes(b)
        matches = []
        for i, j in ordered.trace_back(savings, layout.leftmost[in_a], layout.leftmost[in_b]):
            change = self.centres[layout.word[in_a][i]] - self.centres[layout.word[in_b][j]]
            node_a, node_b = int(layout.node[in_a][i]), int(layout.node[in_b][j])
            matches.append((node_a, node_b, float(np.linalg.norm(change))))
        return float(distances[0]), sorted(matches)

    def costs(self, tree: int) -> Floats:
        """What deleting or inserting each node of a tree costs (equation 9)."""
        nodes = self.nodes(tree)
        return self.layout.cost[nodes][np.argsort(self.layout.node[nodes])]

    def _compare(self, query: "Forest", which: int, members: NDArray[Any]) -> tuple[Floats, Floats]:
        if not len(members):
            return np.empty(0), np.empty((0, 0))
        check_codebook(query.codebook, self.codebook)
        if query.centres.shape[1] != self.centres.shape[1]:
            raise BadRecordError("the tree's centres are not its codebook's; run hovw-words again")
        chosen = np.array(members, np.uint32)
        if chosen.max() >= len(self):
            raise IndexError("no such tree")
        return ordered.compare(
            query.layout, query.centres, which, self.layout, self.centres, chosen, self._widest
        )

    def select(self, trees: Iterable[int]) -> "Forest":
        """A forest of just these trees, of which there must be at least one."""
        chosen = list(trees)
        nodes = np.concatenate([np.arange(*self.starts[tree : tree + 2]) for tree in chosen])
        used, word = np.unique(self.word[nodes], return_inverse=True)
        return Forest(
            self.sizes[chosen],
            self.parent[nodes],
            word,
            self.centres[used],
            self.spacing,
            self.codebook,
        )

    def to_arrays(self) -> dict[str, Any]:
        names = ("sizes", "parent", "word", "centres", "spacing", "codebook")
        return {name: getattr(self, name) for name in names}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "Forest":
        sizes, parent, word, centres = (arrays[n] for n in ("sizes", "parent", "word", "centres"))
        return cls(sizes, parent, word, centres, arrays["spacing"], str(arrays["codebook"]))


class TreeChecker:
    """Checks records' trees one by one, each on its own and against those before it."""

    def __init__(self) -> None:
        self._rows: dict[int, int] = {}
        self._centres: list[Floats] = []
        self._spacing, self._codebook = 1.0, ""

    def checked(self, record: Record) -> Record:
        self._read(record)
        return record

    def _read(self, record: Record) -> Hierarchy:
        hierarchy = read_hierarchy(record)
        codebook = str(record.get("codebook"))
        if self._centres:
            check_codebook(codebook, self._codebook)
        try:
            centres, spacing = record["tree"]["centres"], float(record["tree"]["spacing"])
            if len(centres) != len(hierarchy.word) - 1 or not 0 < spacing < _LARGEST:
                raise ValueError("it needs a centre for each shape, and a positive spacing")
            new = {
                word: np.array(centre, np.float64)
                for word, centre in zip(hierarchy.word[1:], centres, strict=True)
                if word not in self._rows
            }
            for centre in new.values():
                model = self._centres[0] if self._centres else next(iter(new.values()))
                if centre.shape != (model.size,) or not (np.abs(centre) < _LARGEST).all():
                    raise ValueError("its centres must be equally long lists of numbers")
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise BadRecordError(f"malformed tree ({error}); run hovw-words again") from error
        for word, centre in new.items():
            self._rows[word] = len(self._centres)
            self._centres.append(centre)
        self._spacing, self._codebook = spacing, codebook
        return hierarchy


class ForestBuilder(TreeChecker):
    """Keeps the trees that it has checked, and little else of their records."""

    def __init__(self) -> None:
        super().__init__()
        self._sizes, self._parent, self._word = array("i"), array("i"), array("I")

    def add(self, record: Record) -> None:
        hierarchy = self._read(record)
        self._sizes.append(len(hierarchy.parent))
        self._parent.extend(hierarchy.parent)
        self._word.append(0)  # the background's is never read
        self._word.extend([self._rows[word] for word in hierarchy.word[1:]])

    def build(self) -> Forest:
        centres = np.array(self._centres) if self._centres else np.empty((0, 0))
        return Forest(self._sizes, self._parent, self._word, centres, self._spacing, self._codebook)


def forest_of(records: Iterable[Record]) -> Forest:
    """The trees of tree-stage records."""
    builder = ForestBuilder()
    for record in records:
        builder.add(record)
    return builder.build()
