"""What every channel is: a way to describe a mark, to shortlist marks, and to compare them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..presets import Preset
from ..records.schema import Record

if TYPE_CHECKING:
    from ..imaging.ink import Ink

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
# A channel's share of a hit: `scores` and, if it has more to say, a field of its own.
Reason = dict[str, Any]
Marks = TypeVar("Marks")  # many descriptors, in whatever form a channel compares fastest


class Setup(NamedTuple):
    """A channel as one index has it."""

    name: str
    version: int  # of its oldest descriptors, which queries and new marks must suit
    settings: Mapping[str, Any]  # of the build
    model: Any  # of the words stage


class Aim(NamedTuple):
    """What a search asks of a channel."""

    whole_only: bool = False
    aspect: str | None = None  # one of the channel's `aspects`, to rank by that alone


class Keys(NamedTuple):
    """What some marks put into one lane of the shortlist. A mark may have several rows."""

    rows: NDArray[Any]  # (n, width): float32 of length 1 or less, or uint8 for a probe to scan
    owners: Integers  # (n,) the position of each row's mark


class Probe(NamedTuple):
    """A look into one lane, for the marks that own its `depth` best rows."""

    lane: str
    depth: int
    # (n, width) unit vectors, each of which gets so many; or what scores uint8 rows, best highest.
    wanted: Floats | Callable[[NDArray[np.uint8]], Floats]


class Comparison:
    """One query against some marks. A distance is 0 for a copy, and about 1 between unrelated
    marks. Override `distances` where they cost more than estimates that are good enough to sift.
    """

    # What a copy still costs on the scale that other channels multiply; see search/fusion.py.
    floor = 1.0

    def __init__(self, name: str, estimates: Floats) -> None:
        self.name = name
        self.estimates = estimates  # (marks,)

    def distances(self, chosen: Integers) -> Floats:
        return self.estimates[chosen]

    def explain(self, chosen: Integers) -> list[Reason]:
        return [{"scores": {self.name: round(d, 5)}} for d in self.distances(chosen).tolist()]


class Channel(ABC, Generic[Marks]):
    """Picklable, and free of side effects, so that any worker can describe marks.

    A channel reads the descriptors of all its earlier versions.
    """

    name: str
    version = 1  # raise it when `hovw-index upgrade` should describe marks again
    aspects: ClassVar[tuple[str, ...]] = ()  # further names for --channel
    record_fields: ClassVar[tuple[str, ...]] = ()  # those that the descriptor stands for
    meta_fields: ClassVar[tuple[str, ...]] = ()  # a mark is described again when these change
    vector: ClassVar[str | None] = None  # the one of a record's `vectors` that it stands for
    sees_picture: ClassVar[bool] = False  # whether `describe` wants a record's thumbnail

    def __init__(self, setup: Setup) -> None:
        self.name, self.version = setup.name, setup.version

    @classmethod
    def belongs(cls, preset: Preset, settings: Mapping[str, Any]) -> bool:
        """Whether an index that is built so has this channel."""
        return preset.finds_parts

    @classmethod
    def observe(cls, ink: "Ink") -> Record:
        """Record fields that need the picture itself, which only the binarize stage has."""
        return {}

    @property
    def stored_as(self) -> str:
        """The channel whose descriptors it compares a query with."""
        return self.name

    def staging(self) -> dict[str, Any]:
        """The settings of the stages that an earlier version of it needs."""
        return {}

    def prepare(self) -> None:
        """Fetch what `describe` needs, so that no worker's time for an image goes into that."""

    def of_meta(self, meta: Mapping[str, Any]) -> dict[str, Any]:
        """The `meta_fields` that a mark has, in whatever letter case."""
        found = {name.casefold(): value for name, value in meta.items()}
        return {name: found[name] for name in self.meta_fields if name in found}

    @abstractmethod
    def describe(self, records: Sequence[Record]) -> list[bytes | None]:
        """Each record's descriptor, or None if this channel has nothing to say about it."""

    @abstractmethod
    def fields(self, descriptor: bytes) -> Record:
        """The record fields of which `describe` makes this descriptor again."""

    @abstractmethod
    def read(self, descriptors: Sequence[bytes]) -> Marks: ...

    @abstractmethod
    def keys(self, descriptors: Sequence[bytes]) -> dict[str, Keys]:
        """What these marks put into each of the channel's lanes."""

    def probes(self, query: bytes, k: int, aim: Aim) -> list[Probe]:
        """Where to look for the query's `k` nearest marks."""
        return [Probe(lane, 30 + 2 * k, keys.rows) for lane, keys in self.keys([query]).items()]

    @abstractmethod
    def compare(self, query: bytes, marks: Marks, aim: Aim) -> Comparison: ...


def as_columns(rows: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """A lane's rows of bytes as its file has them, so that a scan is compiled for one form only."""
    columns = np.ascontiguousarray(rows.T).view()
    columns.flags.writeable = False
    return columns


def unit_rows(rows: NDArray[Any]) -> Floats:
    """Scaled to length 1 along the last axis. A row of zeros stays so, and resembles nothing."""
    rows = rows if rows.dtype == np.float64 else rows.astype(np.float32, copy=False)
    lengths = np.sqrt(np.vecdot(rows, rows) + np.finfo(rows.dtype).tiny)
    scaled: Floats = (rows / lengths[..., None]).astype(np.float32, copy=False)
    return scaled
